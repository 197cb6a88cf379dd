#pragma once

#include "check/checks/Walk.h"
#include "spirv/lines/LineTable.h"

namespace spvrt {

struct FoundLines {
  /// The files that the verdicts' lines are in.
  std::vector<lines::File> files;
  /// Works out the lines of the original or of the second version. Empty if the job has no lines.
  std::function<const lines::LineTable &(bool isSecond)> tableOf;
};

/// Gives verdicts, by the names of their checks, the source lines that the job asks for.
FoundLines addLines(Walk &walk, std::map<std::string_view, Verdict> &verdicts);

} // namespace spvrt
