#pragma once

#include "run/plan/Profile.h"

#include <set>

namespace spvrt::plan {

/// The code of one version as a graph of dependences, with the instructions marked that the other
/// version lacks. It tells from coverage alone which of those were put to the test.
struct ChangedCode {
  using Point = Coverage::Point;
  /// The value of `node` is used, if `point` is reached.
  struct Use {
    uint32_t node;
    Point point;
  };
  /// An instruction, or the contents of a variable.
  struct Node {
    /// Counted from 1, as an instrumented copy does. 0 for a variable.
    uint32_t instruction = 0;
    Point block;
    bool isChanged = false;
    /// It counts even if nothing uses it: a store that others can see, a barrier, a branch.
    bool isEffect = false;
    /// The ways that a branch, a phi or an OpSelect can go, and whatever else must have happened
    /// for the instruction to count.
    std::vector<Point> outcomes;
    std::vector<Use> uses;
    /// For changed code, the repeating of each loop around it whose length the inputs decide. What
    /// is carried from one iteration to the next may not show on the first.
    std::vector<Point> repeats;
    /// It counts as changed only for what it has to do with code that is.
    bool isOnlyAffected = false;
  };
  std::vector<Node> nodes;
  /// Changed instructions, counted from 1: those that order memory, and those that decide which
  /// invocation accesses which memory between them. Both are empty without synchronization.
  std::vector<uint32_t> barriers, accesses;

  /// The nodes that `roots` depend on through code that has run, those included. Without
  /// `coverage`, all code counts.
  std::vector<bool> slice(std::vector<uint32_t> roots, const Coverage *coverage) const;
  /// The same nodes, each of which uses its users.
  ChangedCode reversed() const;
  /// The slice of the effects. A branch is one only if it has gone every way.
  std::vector<bool> findLive(const Coverage *coverage) const;
  /// The changed nodes that have not run, have not gone every way, have not been repeated, or have
  /// reached no effect.
  std::vector<const Node *> findUntested(const Coverage &coverage) const;
  /// The blocks, outcomes and repeats of the changed nodes.
  std::set<Point> changedPoints() const;

  /// Adds the code of a further module, whose coverage follows so many blocks and decisions.
  void append(ChangedCode other, uint32_t blocks, uint32_t decisions);
};

} // namespace spvrt::plan
