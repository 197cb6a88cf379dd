#include "ReportOptions.h"

#include "Commands.h"
#include "check/report/Formats.h"
#include "support/Files.h"

#include <cstring>
#include <iostream>

#include <unistd.h>

namespace spvrt::tool {

static bool hasNews(const report::Shader &shader, bool strict) {
  return std::ranges::any_of(shader.checks,
                             [&](const report::Check &check) { return check.isNews(strict); });
}

bool isUnsettled(const report::Shader &shader) {
  const report::Check *open = shader.findUnsettled();
  return open && !open->expectedToFail;
}

void addReportOptions(CLI::App &parser, ReportOptions &options) {
  auto file = [&](const char *name, std::string &value, const char *help) {
    return parser.add_option(name, value, help)->type_name("FILE")->group("Report");
  };
  file("--json", options.json, "Write the verdicts as JSON; - is standard output");
  file("--junit", options.junit, "Write them as JUnit XML");
  file("--html", options.html, "Write them as one web page");
  file("--sarif", options.sarif, "Write the failures as SARIF, for code review");
  file("--lcov", options.lcov, "Write the coverage of source lines as an lcov tracefile");
  CLI::Option *expect = file("--expect", options.expect,
                             "Known failures: only other failures, and their passing, fail");
  file("--write-expect", options.writeExpect, "Write this run's failures as such a file")
      ->excludes(expect);
  parser.add_flag("--strict", options.strict, "Count inconclusive as failed")->group("Report");
}

Result<> ReportOptions::prepare() {
  for (const std::string &path : {json, junit, html, sarif, lcov, writeExpect}) {
    if (path == "-" && std::exchange(stdoutIsTaken, true))
      return Error{ErrorKind::Usage, "error: only one file can go to standard output"};
    std::filesystem::path folder = std::filesystem::path(path).parent_path();
    if (!folder.empty() && access(folder.c_str(), X_OK) != 0)
      return Error{ErrorKind::System, path + ": error: cannot write: " + std::strerror(errno)};
  }
  SPVRT_TRY(outputs.addReport(json, "--json", ".json", "{"));
  SPVRT_TRY(outputs.addReport(junit, "--junit", ".xml", "<?xml"));
  SPVRT_TRY(outputs.addReport(html, "--html", ".html", "<!"));
  SPVRT_TRY(outputs.addReport(sarif, "--sarif", ".sarif", "{"));
  SPVRT_TRY(outputs.addReport(lcov, "--lcov", ".info", "TN:"));
  SPVRT_TRY(outputs.addReport(writeExpect, "--write-expect", ".txt", "spv-roundtrip"));
  SPVRT_TRY(outputs.spare(expect));
  if (expect.empty())
    return {};
  Result<corpus::Expectations> known = corpus::Expectations::read(expect);
  if (!known)
    return known.error();
  expectations = std::move(*known);
  return {};
}

std::ostream &ReportOptions::terminal() const { return stdoutIsTaken ? std::cerr : std::cout; }

report::TerminalStyle ReportOptions::style() const {
  return {.color =
              isatty(stdoutIsTaken ? STDERR_FILENO : STDOUT_FILENO) && !std::getenv("NO_COLOR")};
}

bool ReportOptions::needs(const report::Shader &shader) const {
  return !(json + junit + html + sarif + lcov + writeExpect).empty() || shader.usageError ||
         hasNews(shader, strict) || isUnsettled(shader);
}

int ReportOptions::conclude(const report::Report &report) const {
  int status = ExitSuccess;
  for (const report::Shader &shader : report.shaders) {
    if (hasNews(shader, report.strict) && writeExpect.empty())
      status = std::max<int>(status, ExitFailed);
    if (shader.usageError)
      status = ExitUsage;
  }
  if (status == ExitSuccess && writeExpect.empty() &&
      std::ranges::any_of(report.shaders, isUnsettled))
    status = ExitUndecided;
  auto note = [&](const Result<> &written) { status = written ? status : fail(written.error()); };
  if (!json.empty())
    note(writeFile(json, report::toJson(report)));
  if (!junit.empty())
    note(writeFile(junit, report::toJunit(report)));
  if (!html.empty())
    note(writeFile(html, report::toHtml(report)));
  if (!sarif.empty())
    note(writeFile(sarif, report::toSarif(report)));
  if (!lcov.empty())
    note(writeFile(lcov, report::toLcov(report)));
  if (!writeExpect.empty() && report.complete)
    note(corpus::Expectations::write(writeExpect, report));
  return status;
}

} // namespace spvrt::tool
