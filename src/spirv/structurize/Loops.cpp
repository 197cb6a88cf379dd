// Loops and their continue constructs.

#include "spirv/structurize/Builder.h"

#include <algorithm>

namespace spvrt::structurize {

/// The header, and the blocks from which control can come back to it.
std::set<Index> Builder::cycleOf(Index header) const {
  std::set<Index> cycle{header};
  for (std::vector<Index> stack = graph[header].latches; !stack.empty();) {
    const Node &node = graph[stack.back()];
    bool isNew = cycle.insert(stack.back()).second;
    stack.pop_back();
    if (isNew) {
      stack.insert(stack.end(), node.parents.begin(), node.parents.end());
      stack.insert(stack.end(), node.latches.begin(), node.latches.end());
    }
  }
  return cycle;
}

/// Without a declaration, what follows the loop is taken to start at the exit with the most code
/// behind it. The code behind the other exits stays in the loop, as the blocks before a `break` do.
Sweep Builder::sweepLoop(Index header, const Scope &scope, const std::set<Index> &cycle) const {
  if (std::optional<Sweep> declared = sweepAsDeclared(header, scope, ConstructKind::Loop))
    return *declared;
  Index mainExit = kNone;
  std::pair<bool, uint32_t> best;
  for (Index block : cycle)
    for (const Edge &edge : graph[block].edges) {
      std::pair rank(graph[block].declared.block == kNone, graph[edge.to].height);
      if (!cycle.contains(edge.to) && !scope.isExit(edge.to) &&
          (mainExit == kNone || rank > best)) {
        mainExit = edge.to;
        best = rank;
      }
    }
  Sweep early(graph, scope, ConstructKind::Loop, header, mainExit), late = early;
  return late.advanceToJoin() ? late : early;
}

/// Whether a block's terminator is one that the back-edge block may have.
bool Builder::canEndLoop(Index block, Index header) const {
  return !graph[block].isSwitch && std::ranges::all_of(graph[block].edges, [&](const Edge &edge) {
    return edge.to == header || edge.to == graph[header].merge.block;
  });
}

/// Whether all paths from `block` come to the one back-edge block, and no other path joins them.
bool Builder::startsContinueConstruct(Index block, Index header,
                                      const std::set<Index> &cycle) const {
  if (block == header || !cycle.contains(block))
    return false;
  Index latch = graph[header].latches[0];
  Sweep sweep(graph, {.loopMerge = graph[header].merge.block}, ConstructKind::Loop, block, latch);
  return sweep.endsAt(latch) && sweep.leavingEdges().size() == graph[latch].parents.size() &&
         std::ranges::all_of(sweep.blocks, [&](Index each) { return cycle.contains(each); });
}

Index Builder::chooseContinueTarget(Index header, const std::set<Index> &cycle) {
  Index declared = graph[header].declared.continueTarget;
  std::set<Index> latches(graph[header].latches.begin(), graph[header].latches.end());
  if (latches.size() == 1 && canEndLoop(*latches.begin(), header)) {
    Index latch = *latches.begin();
    return declared != latch && startsContinueConstruct(declared, header, cycle) ? declared : latch;
  }

  // An empty continue target can take the other back edges. Any other would run more often.
  bool keepsTarget = declared != header && latches.contains(declared) && graph[declared].isEmpty;
  if (keepsTarget)
    latches.erase(declared);
  std::vector<EdgeRef> edges;
  for (Index latch : latches)
    std::ranges::copy(graph.edgesBetween(latch, header), std::back_inserter(edges));
  Index target = keepsTarget ? declared : graph.add(declared);
  if (keepsTarget)
    graph.sendThrough(edges, target);
  else if (edges.empty())
    graph.connect(target, {.to = header, .isBackEdge = true});
  else
    graph.funnel(edges, target, {&header, 1});
  if (!edges.empty()) {
    Change &change = changes.emplace_back(Change::Kind::BackEdgesJoined, header, target);
    change.targets.assign(latches.begin(), latches.end());
    if (latches.size() + keepsTarget > 1)
      change.reconverging.assign(cycle.begin(), cycle.end());
  }
  return target;
}

void Builder::makeLoop(Index header, const Scope &scope) {
  std::set<Index> cycle = cycleOf(header);
  Node &node = graph[header];
  // A selection that ends within the cycle is one of its own. Any other stands for the loop.
  if (node.declared.continueTarget == kNone && cycle.contains(node.declared.block) &&
      node.declared.block != header) {
    Index selection = graph.splitOffTerminator(header);
    std::swap(graph[selection].declared, node.declared);
    std::swap(graph[selection].declarer, node.declarer);
    changes.push_back({Change::Kind::HeaderSplit, header, selection});
    cycle.insert(selection);
  }

  Sweep sweep = sweepLoop(header, scope, cycle);
  Change change = close(header, scope, sweep);
  change.blocks = sweep.blocks;
  if (node.declared.block == kNone)
    std::ranges::copy_if(sweep.blocks, std::back_inserter(change.reconverging),
                         [&](Index block) { return !cycle.contains(block); });
  Index continueTarget = node.merge.continueTarget = chooseContinueTarget(header, cycle);
  // Invocations need not meet at a declared continue target that is now part of the body.
  if (Index declared = node.declared.continueTarget;
      declared != continueTarget && declared != header)
    std::ranges::copy(blocksFrom(declared, cycle), std::back_inserter(change.reconverging));
  report(std::move(change), scope);
  if (continueTarget == header)
    return;

  Index latch = node.latches[0];
  dropDeclaration(latch);
  pending.push_back({continueTarget, {.backEdgeBlock = latch, .isContinuing = true}});
  Scope body{.loopMerge = node.merge.block,
             .continueTarget = continueTarget,
             .isContinuing = scope.isContinuing};
  if (node.isSwitch || choicesOf(header, body).size() > 1)
    changes.push_back({Change::Kind::HeaderSplit, header, graph.splitOffTerminator(header)});
  for (Index first : choicesOf(header, body))
    pending.push_back({first, body});
}

} // namespace spvrt::structurize
