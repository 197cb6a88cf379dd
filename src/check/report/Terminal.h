#pragma once

#include "spvrt/Check.h"

namespace spvrt::report {

struct TerminalStyle {
  bool color = false;
  /// A line for every check, and not only for those that need attention.
  bool everyCheck = false;
};

/// `text` with no character that a terminal would act on, but line feeds and tabs.
std::string printable(std::string_view text);

/// The same without line feeds.
std::string oneLine(std::string_view text);

/// The lines for one shader.
std::string toText(const Shader &shader, const TerminalStyle &style);

/// The lines of `compare` and of a bundle's replay: each check with its evidence and notes.
std::string toEvidenceText(const Shader &shader);

/// The totals, and the failures by cause, each with a command that repeats one of them.
std::string toSummary(const Report &report, const TerminalStyle &style);

/// One line, without a line feed.
std::string progressBar(size_t done, size_t total, size_t failed);

} // namespace spvrt::report
