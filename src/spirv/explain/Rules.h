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
  IllegalExit,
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
};

/// In the order of the blocks. Without the Shader capability only the order of blocks is a rule.
std::vector<Violation> findViolations(const cfg::Function &function, const Nest &nest,
                                      bool isShader);

} // namespace spvrt::explain
