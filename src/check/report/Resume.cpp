#include "check/report/Resume.h"

#include "check/report/Formats.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Watchdog.h"

#include <algorithm>

namespace spvrt::report {
namespace {

/// Takes an option with its number out of a report's, and returns the number.
double takeLimit(std::vector<std::string> &options, std::string_view name, double absent) {
  auto found = std::ranges::find(options, name);
  if (options.end() - found < 2)
    return absent;
  double value = std::strtod(found[1].c_str(), nullptr);
  options.erase(found, found + 2);
  return value;
}

} // namespace

std::string_view toolVersion() {
  return
#include "check/Version.inc"
      ;
}

Result<Report> readReport(const std::string &file) {
  Result<std::string> text = readFile(file);
  if (!text)
    return text.error();
  Result<Report> report = reportFromJson(*text);
  if (!report)
    return Error{ErrorKind::Usage, formatted("{}: error: {}", file, report.error().message)};
  return report;
}

std::optional<std::string> findOtherEnvironment(const Report &one, const Report &other) {
  for (auto [own, rest] : {std::pair(&one, &other), std::pair(&other, &one)})
    for (const auto &[name, value] : own->environment)
      if (auto found = rest->environment.find(name);
          found == rest->environment.end() || toUtf8(found->second) != toUtf8(value))
        return name;
  return std::nullopt;
}

Result<EarlierRun> EarlierRun::read(const std::string &file, const Report &current,
                                    const std::function<std::string()> &findDevice) {
  EarlierRun run;
  std::error_code code;
  // An empty file is what `touch` or `mktemp` leaves.
  if (file.empty() || (file != "-" && (std::filesystem::file_size(file, code) == 0 ||
                                       code == std::errc::no_such_file_or_directory)))
    return run;
  Result<Report> earlier = readReport(file);
  if (!earlier)
    return earlier.error();

  std::vector<std::string> then = earlier->options, now;
  std::ranges::transform(current.options, std::back_inserter(now), toUtf8);
  bool isRaised = false, isLowered = false;
  for (auto [name, usual] :
       {std::pair("--timeout", Limits().timeoutSeconds),
        std::pair("--memory-limit", static_cast<double>(Limits().memoryMiB))}) {
    double change = takeLimit(now, name, usual) - takeLimit(then, name, usual);
    isRaised |= change > 0;
    isLowered |= change < 0;
  }
  if (isLowered || then != now || earlier->command != current.command)
    return Error{ErrorKind::Usage, formatted("{}: error: it was made with other options: {}", file,
                                             repeatCommand(*earlier, {"INPUT..."}))};
  if (std::optional<std::string> part = findOtherEnvironment(*earlier, current)) {
    run.note = formatted("{}: note: no verdict is reused, because its '{}' differs", file, *part);
    return run;
  }

  std::optional<std::string> device;
  auto isStale = [&](const Check &check) {
    if (check.isTransient || (isRaised && check.failed(true)))
      return true;
    std::string own = deviceOf(check);
    if (own.empty() || own == (device ? *device : device.emplace(toUtf8(findDevice()))))
      return false;
    run.note = formatted("{}: note: its runs are made again, because they were on {}", file, own);
    return true;
  };
  for (Shader &shader : earlier->shaders)
    if (std::string path = shader.path; !shader.usageError && !shader.checks.empty() &&
                                        std::ranges::none_of(shader.checks, isStale))
      run.shaders.emplace(path, std::move(shader));
  return run;
}

std::optional<Shader> EarlierRun::take(const std::string &path, const std::string &digest) {
  auto node = shaders.extract(path);
  auto isUnchanged = [](const auto &file) { return digestOfFile(file.first) == file.second; };
  if (!node || digest.empty() || node.mapped().digest != digest ||
      !std::ranges::all_of(node.mapped().dependencies, isUnchanged))
    return std::nullopt;
  node.mapped().reused = true;
  return std::move(node.mapped());
}

} // namespace spvrt::report
