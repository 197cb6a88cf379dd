#include "check/corpus/Expectations.h"

#include "check/checks/Table.h"
#include "check/report/Formats.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt::corpus {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHeader = "spv-roundtrip expectations 1";

fs::path fullPath(const fs::path &path) {
  std::error_code ignored;
  return fs::absolute(path, ignored).lexically_normal();
}

} // namespace

Result<Expectations> Expectations::read(const fs::path &file) {
  Result<std::string> text = readFile(file);
  if (!text)
    return text.error();
  size_t number = 0;
  auto error = [&](const std::string &message) {
    return Error{ErrorKind::Usage, formatted("{}:{}: error: {}", file.string(),
                                             std::max<size_t>(number, 1), message)};
  };
  text = cleanText(*text);
  if (!text)
    return error(text.error().message);

  Expectations result;
  bool sawHeader = false;
  for (std::string_view line : splitLines(*text)) {
    ++number;
    line = trim(line);
    if (line.empty() || line.starts_with('#'))
      continue;
    if (!sawHeader) {
      if (line != kHeader)
        break;
      sawHeader = true;
      continue;
    }
    std::string check(line.substr(0, line.find_first_of(" \t")));
    std::string_view rest = trim(line.substr(check.size()));
    Result<std::string> path =
        rest.starts_with('"') ? report::fromJsonString(rest) : std::string(rest);
    if (!findCheck(check))
      return error("'" + check + "' is not a check");
    if (!path || path->empty())
      return error("expected a path after the check's name, plain or as a JSON string");
    result.failures.emplace(report::toUtf8(fullPath(file.parent_path() / *path).string()), check);
  }
  if (!sawHeader)
    return error("expected the line '" + std::string(kHeader) + "'");
  return result;
}

Result<> Expectations::write(const fs::path &file, const report::Report &report) {
  std::string text = std::string(kHeader) + "\n";
  for (const report::Shader &shader : report.shaders) {
    std::string path = fullPath(shader.path).lexically_proximate(fullPath(file).parent_path());
    if (std::string quoted = report::toJsonString(path);
        quoted != '"' + std::string(trim(path)) + '"')
      path = quoted;
    for (const report::Check &check : shader.checks)
      if (check.failed(report.strict) || (report.strict && &check == shader.findUnsettled()))
        text +=
            formatted("\n# {}\n{} {}\n", report::toUtf8(report::causeOf(check)), check.name, path);
  }
  return writeFile(file, text);
}

void Expectations::mark(report::Shader &shader) const {
  std::string path = failures.empty() ? "" : report::toUtf8(fullPath(shader.path).string());
  for (report::Check &check : shader.checks)
    check.expectedToFail = failures.contains({path, check.name}) ||
                           (check.name == "simulation" && check.status != Status::Pass &&
                            failures.contains({path, "run"}));
}

} // namespace spvrt::corpus
