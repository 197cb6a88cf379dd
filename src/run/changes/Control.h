#pragma once

#include "run/changes/Graph.h"
#include "spirv/cfg/Digraph.h"

namespace spvrt::changes {

/// The loops and branches that decide how often a block runs.
class Control {
public:
  explicit Control(const Graph &graph);

  /// The headers of the loops that can repeat and that an input can end: those that the block is
  /// in, and those that all calls of its function are in.
  std::set<Id> openLoopsAround(Id block);
  /// The blocks whose branches decide directly whether it runs.
  std::vector<Id> controllersOf(Id block);

private:
  const Graph &graph;
  /// By block, and by function.
  std::map<Id, std::set<Id>> openLoops, loopsAroundCalls;
  std::map<Id, std::vector<Id>> controllers;
  std::map<Id, cfg::Index> numbers;
  cfg::Ancestry postDominators;
};

} // namespace spvrt::changes
