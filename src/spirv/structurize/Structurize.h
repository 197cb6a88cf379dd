#pragma once

#include "spirv/structurize/Graph.h"

// Gives any control flow the structure that SPIR-V demands of shaders. No block is duplicated.
//
// Cycles first get one entry each. Constructs are then formed from the outside in. A declared merge
// block stays if it can, and otherwise the nearest block at which the paths meet is declared.
// Blocks are added only where a construct would still have several exits, or one that is taken.

namespace spvrt::structurize {

/// One thing that was done to a function. Blocks are nodes of the graph.
struct Change {
  enum class Kind : uint8_t {
    /// `at` is the entry block, and all but its variables moved to `block`.
    EntrySplit,
    /// The cycle of `blocks` had the entries `targets`, and now has the header `block`.
    HeaderAdded,
    /// `at` declares another merge block or continue target than it did. If `block` is the merge
    /// block, that was added, and leads to `targets`. A loop holds `blocks`.
    MergeDeclared,
    /// `at` no longer has its merge instruction.
    MergeDropped,
    /// The back edges from `targets` to `at` now lead to the continue target `block`.
    BackEdgesJoined,
    /// The terminator of the loop header `at` moved to `block`.
    HeaderSplit,
    /// The switch `at` reaches `targets[0]` through the case `block`.
    CaseAdded,
    /// The switch `at` lists its cases in the order in which they fall through.
    CasesSorted,
    /// No branch reaches `blocks`, and their instructions are gone.
    UnreachableRemoved,
  };

  Kind kind;
  Index at;
  Index block = kNone;
  std::vector<Index> targets, blocks;
  /// The blocks at which it decides or changes which invocations meet.
  std::vector<Index> reconverging;
};

struct Structure {
  Graph graph;
  std::vector<Change> changes;
};

/// `function` has a body.
Structure structurize(const cfg::Function &function);

/// The first step: gives each cycle one entry, and marks the back edges.
void reduceCycles(Structure &structure);

} // namespace spvrt::structurize
