#pragma once

#include "spirv/structurize/Graph.h"

#include <map>

namespace spvrt::structurize {

/// The blocks for which the code at hand may be left. Any of them may be kNone.
struct Scope {
  /// The merge block of the innermost construct, if that is a selection.
  Index selectionMerge = kNone;
  /// The case that the innermost construct falls through to.
  Index nextCase = kNone;
  Index switchMerge = kNone;
  Index loopMerge = kNone;
  Index continueTarget = kNone;
  /// In a continue construct, its last block. No nested construct may hold it.
  Index backEdgeBlock = kNone;
  /// It lies within a continue construct, where no path may end.
  bool isContinuing = false;

  /// Whether a conditional branch to the block needs no merge instruction.
  bool isDeclaredExit(Index block) const {
    return block == selectionMerge || block == switchMerge || block == loopMerge ||
           block == continueTarget;
  }
  bool isExit(Index block) const { return block == nextCase || isDeclaredExit(block); }
};

enum class ConstructKind : uint8_t { Selection, Switch, Loop };

/// Finds what a construct can hold: a block joins it once all its parents have, unless it is where
/// two arms meet. The edges that remain, breaks and continues aside, must go to the merge block.
class Sweep {
public:
  /// One side of a selection, or a case.
  struct Arm {
    Index entry;
    Index nextCase = kNone;
    /// It has an edge that must go to the merge block.
    bool leaves = false;
  };

  /// `stop` stays outside, and with it all that it leads to. It may be kNone.
  Sweep(const Graph &graph, const Scope &scope, ConstructKind kind, Index header, Index stop);

  /// Goes past `stop` until the edges that remain lead to one block, and says whether there is one.
  bool advanceToJoin();

  /// Whether it holds part of a cycle, so that it cannot be a construct.
  bool cutsCycle() const { return openBackEdges != 0; }
  bool reaches(Index block) const { return frontier.contains(block); }
  /// Whether all the edges that remain lead to `block`.
  bool endsAt(Index block) const { return !cutsCycle() && reaches(block) && frontier.size() == 1; }
  std::vector<Index> targets() const;
  std::vector<EdgeRef> leavingEdges() const;

  /// The blocks that it holds, the header first.
  std::vector<Index> blocks;
  std::vector<Arm> arms;

private:
  struct Arrivals {
    std::vector<EdgeRef> edges;
    /// For each edge, the arm that it comes from, or kNone for the header.
    std::vector<Index> arms;
  };

  bool isBreakOrContinue(Index block) const;
  void claim(Index block, Index arm);
  void claimNext();

  const Graph *graph;
  Scope scope;
  ConstructKind kind;
  Index stop;
  std::map<Index, Arrivals> frontier;
  /// The blocks of the frontier whose parents are all inside.
  std::deque<Index> ready;
  size_t openBackEdges = 0;
};

} // namespace spvrt::structurize
