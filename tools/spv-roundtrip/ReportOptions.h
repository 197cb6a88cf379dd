#pragma once

#include "check/corpus/Expectations.h"
#include "check/report/Terminal.h"
#include "support/Outputs.h"

#include <CLI/CLI.hpp>

namespace spvrt::tool {

/// Where a report goes, and how it is judged.
struct ReportOptions {
  std::string json, junit, html, sarif, lcov;
  std::string expect, writeExpect;
  bool strict = false;
  /// Something else is written to standard output.
  bool stdoutIsTaken = false;

  /// Whether a file is written that holds the source lines of passes too.
  bool needsAllLines() const { return !(json + html + lcov).empty(); }

  /// Reads the expectations, and refuses outputs that cannot be written before any work is done.
  Result<> prepare();
  /// Those of these options, once prepared. The caller adds its others, and spares its inputs.
  Outputs outputs;
  corpus::Expectations expectations;

  /// Where text for people goes: standard error if standard output carries a file.
  std::ostream &terminal() const;
  report::TerminalStyle style() const;

  /// Whether `conclude` would do anything with this shader.
  bool needs(const report::Shader &shader) const;
  /// Writes the files that were asked for, and returns the exit status.
  int conclude(const report::Report &report) const;
};

/// --json, --junit, --html, --sarif, --lcov, --expect, --write-expect and --strict.
void addReportOptions(CLI::App &parser, ReportOptions &options);

/// Whether a check that is not a known failure stands in the way of exit status 0.
bool isUnsettled(const report::Shader &shader);

} // namespace spvrt::tool
