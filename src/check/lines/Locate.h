#pragma once

#include "check/lines/Changes.h"

#include <functional>

namespace spvrt::lines {

/// How a verdict's second version came about.
enum class Relation : uint8_t {
  /// It has a source of its own, whose coverage counts too.
  OtherSource,
  /// It was made from the original, and has the original's lines.
  Transformed,
  /// It went through GLSL, where hardly an instruction stays what it was.
  Recompiled,
};

/// Gives a verdict of a run or a proof its `lines`, and its evidence the unreached blocks and the
/// coverage. `version` is asked for the original (0) and for the second version (1) only if they
/// are needed.
void locateRun(Verdict &verdict, Relation relation,
               const std::function<const ModuleWithLines &(size_t)> &version);

} // namespace spvrt::lines
