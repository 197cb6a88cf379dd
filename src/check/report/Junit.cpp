#include "check/report/Formats.h"

#include "support/Format.h"
#include "support/Text.h"

namespace spvrt::report {
namespace {

/// Fit for both an attribute and an element.
std::string escaped(std::string_view raw) {
  std::string text = toUtf8(raw);
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    std::string_view next = std::string_view(text).substr(i, 3);
    if (std::string_view("<>&\"\t\n\r").find(c) != std::string_view::npos) {
      result += "&#" + std::to_string(c) + ";";
    } else if (static_cast<unsigned char>(c) < ' ' || next == "\uFFFE" || next == "\uFFFF") {
      result += "\uFFFD"; // XML 1.0 has no way to write these.
      i += static_cast<unsigned char>(c) < ' ' ? 0 : 2;
    } else {
      result += c;
    }
  }
  return result;
}

} // namespace

std::string toJunit(const Report &report) {
  size_t tests = 0;
  size_t failures = 0;
  size_t skipped = 0;
  std::string cases;
  for (const Shader &shader : report.shaders) {
    for (const Check &check : shader.checks) {
      ++tests;
      cases += formatted(R"(    <testcase classname="{}" name="{}")", escaped(shader.path),
                         escaped(check.name));
      std::string reason = check.reason;
      if (check.isNews(report.strict)) {
        ++failures;
        if (check.expectedToFail)
          reason = "passes, but is listed as a known failure";
        cases += formatted("><failure message=\"{}\">{}</failure></testcase>\n",
                           escaped(firstLine(reason)),
                           escaped(reason + "\n" + repeatCommand(report, shader)));
      } else if (check.status != Status::Pass) {
        ++skipped;
        std::string label(check.failed(report.strict) ? "known failure" : toString(check.status));
        cases += "><skipped message=\"" + escaped(label + ": " + reason) + "\"/></testcase>\n";
      } else {
        cases += "/>\n";
      }
    }
  }
  if (!report.complete) {
    ++tests;
    ++failures;
    cases += "    <testcase classname=\"spv-roundtrip\" name=\"complete\">"
             "<failure message=\"the run was interrupted\"/></testcase>\n";
  }
  return formatted(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="{0}" failures="{1}" errors="0">
  <testsuite name="spv-roundtrip" tests="{0}" failures="{1}" errors="0" skipped="{2}">
{3}  </testsuite>
</testsuites>
)",
                   tests, failures, skipped, cases);
}

} // namespace spvrt::report
