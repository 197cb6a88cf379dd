#pragma once

#include "prove/execute/Pair.h"

namespace spvrt::prove {

/// Compares the behaviors of a pair.
class Refinement {
public:
  /// What was not shown.
  struct Gap {
    enum class Kind : uint8_t { Modes, Output, Chain, UndefinedTest, Loop, Requirement };
    Kind kind;
    /// The terms of the two versions, where it is about values.
    Term original = kNoTerm, second = kNoTerm;
    /// The StageKey of an output, a chain, or the second version's scalar::Requirement.
    uint64_t which = 0;
    /// Of the second version, for a loop and a requirement.
    uint32_t instruction = 0;
  };

  explicit Refinement(Pair &pair);

  /// Empty if the second version refines the original. With `findsAll`, it does not stop at the
  /// first output that may differ. Throws OverBudget.
  std::vector<Gap> findGaps(bool findsAll);

  Pair &pair;
  Equality equality;

private:
  std::optional<Gap> checkUndefinedTests();
  std::optional<Gap> checkLoops();
  std::optional<Gap> checkObligations();

  Graph &graph;
  const Behavior &original, &second;
};

} // namespace spvrt::prove
