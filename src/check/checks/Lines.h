#pragma once

#include "check/checks/Walk.h"
#include "spirv/lines/LineTable.h"

namespace spvrt {

/// Gives verdicts, by the names of their checks, the source lines that the job asks for. Returns
/// the files that those are in.
std::vector<lines::File> addLines(Walk &walk, std::map<std::string_view, Verdict> &verdicts);

} // namespace spvrt
