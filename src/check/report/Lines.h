#pragma once

#include "spvrt/Check.h"

// Source lines as reports hold them, in the further fields of a check.

namespace spvrt::report {

/// Its role and its version, such as `store, after`.
std::string labelOf(const SourceLine &line);

/// Adds to the JSON object `fields`, which may be empty, what a verdict knows of lines.
std::string withLines(const std::string &fields, const Verdict &verdict);

/// These leave out what a stored report holds in another form than this tool writes.
std::vector<SourceLine> linesOf(const Check &check);
std::map<std::string, std::map<uint32_t, run::Reach>> coverageOf(const Check &check);

/// The file and the line of `file:line`, or of `file:line:column`.
std::optional<SourceLine> parsePlace(std::string_view place, bool mayHaveColumn = false);

/// A line of text for each, such as `store, after  a.comp:12 | sums[i] = sum;`. Of many in one
/// role, only the first few.
std::string toText(std::span<const SourceLine> lines, size_t indent);

} // namespace spvrt::report
