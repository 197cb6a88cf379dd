#pragma once

#include "model/lower/Lowering.h"
#include "spirv/cfg/ConstructTree.h"

namespace spvrt::scalar {

/// What all inlinings of a function share.
struct Lowering::Body {
  cfg::Function function;
  /// The blocks that branches reach. Those of a loop lie together, and its header comes first.
  std::vector<uint32_t> order;
  /// For each block, its place in `order`; and for a loop's header, the place after its blocks.
  std::vector<uint32_t> places, loopEnds;
  /// For each edge, by the labels at its ends, each phi of the target with its value.
  std::map<std::pair<Id, Id>, std::vector<std::pair<Id, Id>>> moves;
  /// For each block, the selector of the innermost switch around it that has cases, or 0.
  std::vector<Id> selectors;
  /// In instructions.
  size_t inlinedSize = 0;
};

/// One inlining of a function.
struct Lowering::Frame {
  /// The first cell of each phi, and that of the result.
  std::unordered_map<Id, uint32_t> phis;
  uint32_t result = 0;
  /// The ranges of cells that its variables have.
  std::vector<std::pair<uint32_t, uint32_t>> variables;
  /// The blocks whose edges still name the function's own blocks, and those that return.
  std::vector<uint32_t> branching, returning;
};

} // namespace spvrt::scalar
