#pragma once

#include "spirv/explain/Nest.h"

namespace spvrt::explain {

/// The rules of the specification's "Structured Control Flow", its limit on nesting, and the rule
/// on the order of blocks.
enum class Rule : uint8_t {
  BlockOrder,
  SharedMerge,
  MergeIsHeader,
  MergeIsContinueTarget,
  MergeElsewhere,
  ContinueTargetElsewhere,
  MissingMerge,
  MissingLoopMerge,
  SelectionMergeOnLoop,
  Irreducible,
  JumpIntoLoop,
  IllegalExit,
  BreakFromOuterLoop,
  ContinueOfOuterLoop,
  IllegalEntry,
  StrayEdgeToMerge,
  BackEdgeToNonHeader,
  StrayBackEdge,
  NoBackEdge,
  TooDeep,
  SecondBackEdge,
  ContinueEndsEarly,
  LongSingleBlockLoop,
  CaseOutsideSwitch,
  SecondFallthroughFrom,
  SecondFallthroughTo,
  FallthroughOrder,
};

struct Violation {
  Rule rule;
  /// The block whose last instructions are at fault, and the block that they name, if any.
  Index from;
  Index to = kNone;
  /// A third block that the rule is about.
  Index other = kNone;
  /// Further blocks: those of a cycle, or the headers of the loops that an edge leaves.
  std::vector<Index> blocks;
};

/// Each breach of a rule, also where several have one cause. In the order of the blocks. Without
/// the Shader capability only the order of blocks is a rule.
std::vector<Violation> findViolations(const cfg::Function &function, const Nest &nest,
                                      bool isShader);

} // namespace spvrt::explain
