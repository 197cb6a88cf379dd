#pragma once

#include "spvrt/Check.h"

// Source lines as reports name them.

namespace spvrt::report {

using spvrt::toString;
std::string_view toString(SourceLine::Role role);
std::optional<SourceLine::Role> parseRole(std::string_view name);
/// `before` or `after`.
const char *versionOf(const SourceLine &line);
/// Its role and its version, such as `store, after`.
std::string labelOf(const SourceLine &line);

/// The verdict's own lines, and those that its evidence or its reason add to explain it.
std::vector<SourceLine> explainingLines(const Verdict &verdict);

inline std::vector<SourceLine> linesOf(const Check &check) {
  return check.verdict ? check.verdict->lines : std::vector<SourceLine>();
}

/// The file and the line of `file:line`, or of `file:line:column`.
std::optional<SourceLine> parsePlace(std::string_view place, bool mayHaveColumn = false);

/// A line of text for each, such as `store, after  a.comp:12 | sums[i] = sum;`. Of many in one
/// role, only the first few.
std::string toText(std::span<const SourceLine> lines, size_t indent);

} // namespace spvrt::report
