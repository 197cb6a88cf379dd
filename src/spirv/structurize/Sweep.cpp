#include "spirv/structurize/Sweep.h"

#include <algorithm>
#include <set>

namespace spvrt::structurize {

Sweep::Sweep(const Graph &graph, const Scope &scope, ConstructKind kind, Index header, Index stop)
    : graph(&graph), scope(scope), kind(kind), stop(stop) {
  claim(header, kNone);
  while (!ready.empty())
    claimNext();
  for (const auto &[target, arrivals] : frontier)
    for (Index arm : arrivals.arms)
      if (arm != kNone)
        arms[arm].leaves = true;
}

bool Sweep::isBreakOrContinue(Index block) const {
  return kind != ConstructKind::Loop && block != stop &&
         (block == scope.loopMerge || block == scope.continueTarget ||
          (block == scope.switchMerge && kind == ConstructKind::Selection));
}

void Sweep::claim(Index block, Index arm) {
  blocks.push_back(block);
  const Node &node = (*graph)[block];
  openBackEdges += node.latches.size();
  for (uint32_t position = 0; position < node.edges.size(); ++position) {
    const Edge &edge = node.edges[position];
    openBackEdges -= edge.isBackEdge;
    if (edge.isBackEdge || isBreakOrContinue(edge.to))
      continue;
    Arrivals &arrivals = frontier[edge.to];
    arrivals.edges.push_back({block, position});
    arrivals.arms.push_back(arm);
    if (arrivals.edges.size() == (*graph)[edge.to].parents.size())
      ready.push_back(edge.to);
  }
}

void Sweep::claimNext() {
  Index block = ready.front();
  ready.pop_front();
  if (block == stop || block == scope.backEdgeBlock || scope.isExit(block))
    return;
  Index arm = kNone;
  if (kind != ConstructKind::Loop) {
    const std::vector<Index> &arrived = frontier[block].arms;
    std::set<Index> sources(arrived.begin(), arrived.end());
    bool startsArm = sources.erase(kNone) != 0;
    if (sources.size() > 1)
      return;
    if (startsArm && !sources.empty()) {
      Index &nextCase = arms[*sources.begin()].nextCase;
      if (kind != ConstructKind::Switch || nextCase != kNone)
        return;
      nextCase = block;
    }
    arm = startsArm ? arms.size() : *sources.begin();
    if (startsArm)
      arms.push_back({block});
  }
  frontier.erase(block);
  claim(block, arm);
}

bool Sweep::advanceToJoin() {
  if (reaches(stop) && frontier[stop].edges.size() == (*graph)[stop].parents.size())
    ready.push_back(stop);
  stop = kNone;
  while ((frontier.size() != 1 || cutsCycle()) && !ready.empty())
    claimNext();
  return frontier.size() == 1 && !cutsCycle() && !scope.isExit(frontier.begin()->first);
}

std::vector<Index> Sweep::targets() const {
  std::vector<Index> all;
  all.reserve(frontier.size());
  for (const auto &[target, arrivals] : frontier)
    all.push_back(target);
  return all;
}

std::vector<EdgeRef> Sweep::leavingEdges() const {
  std::vector<EdgeRef> all;
  for (const auto &[target, arrivals] : frontier)
    all.insert(all.end(), arrivals.edges.begin(), arrivals.edges.end());
  return all;
}

} // namespace spvrt::structurize
