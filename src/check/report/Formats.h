#pragma once

#include "spvrt/Check.h"
#include "spvrt/Core.h"

// Bytes that are not UTF-8 become U+FFFD in every format. JSON also has such a path as bytes.

namespace spvrt::report {

/// The version of the JSON report. Fields may be added without changing it.
constexpr int kJsonVersion = 1;

/// What follows the last shader in the form with a line for each.
constexpr std::string_view kJsonEnd = "\n]}\n";

/// With a line for each shader, or else for each field.
std::string toJson(const Report &report);
std::string toIndentedJson(const Report &report);
/// An error's message has no place; the caller adds the file.
Result<Report> reportFromJson(std::string_view text);

/// One element of the report's `shaders`.
std::string toJson(const Shader &shader);

inline std::string nameDevice(const std::string &device, const std::string &driver) {
  return device.empty() ? "" : device + ", " + driver;
}
/// The device on which a check ran, by `nameDevice`, and any second one. Empty if it ran on none.
std::string deviceOf(const Check &check);

/// `text` as a JSON string, with its quotes.
std::string toJsonString(std::string_view text);
Result<std::string> fromJsonString(std::string_view text);

/// `text` as it reads after a trip through a report.
std::string toUtf8(std::string_view text);

/// JUnit XML with a test case for each check of each shader.
std::string toJunit(const Report &report);

/// The coverage of the `run` checks, as a tracefile of lcov.
std::string toLcov(const Report &report);

/// A SARIF log with a result for each check that failed or was inconclusive, unless that is known.
std::string toSarif(const Report &report);

/// One page that needs no other file.
std::string toHtml(const Report &report);

} // namespace spvrt::report
