#include "spirv/structurize/Builder.h"

#include <algorithm>
#include <ranges>

namespace spvrt::structurize {
namespace {

/// No branch may lead to the entry block, so it cannot be a loop header either.
void splitEntry(Structure &structure) {
  Graph &graph = structure.graph;
  if (graph[0].parents.empty() && graph[0].declared.continueTarget == kNone)
    return;
  Index rest = graph.splitOffTerminator(0);
  std::swap(graph[0].body, graph[rest].body);
  std::swap(graph[0].declared, graph[rest].declared);
  std::swap(graph[0].declarer, graph[rest].declarer);
  for (Index parent : std::vector(graph[0].parents))
    for (EdgeRef ref : graph.edgesBetween(parent, 0))
      graph.retarget(ref, rest);
  structure.changes.push_back({Change::Kind::EntrySplit, 0, rest});
}

void measureHeights(Graph &graph) {
  std::vector<Index> order = graph.digraph(false).reversePostOrder();
  for (Index block : std::views::reverse(order)) {
    graph[block].height = 1;
    for (const Edge &edge : graph[block].edges)
      if (!edge.isBackEdge)
        graph[block].height = std::max(graph[block].height, graph[edge.to].height + 1);
  }
}

} // namespace

void Builder::run() {
  for (pending = {{0, {}}}; !pending.empty();) {
    Region region = pending.back();
    pending.pop_back();
    if (!region.scope.isExit(region.entry) && region.entry != region.scope.backEdgeBlock)
      step(region.entry, region.scope);
  }
}

void Builder::step(Index block, const Scope &scope) {
  const Node &node = graph[block];
  if (node.latches.empty() && node.declared.continueTarget != kNone &&
      !sweepAsDeclared(block, scope, ConstructKind::Loop))
    dropDeclaration(block);
  if (!node.latches.empty() || node.declared.continueTarget != kNone)
    return makeLoop(block, scope);

  std::vector<Index> choices = choicesOf(block, scope);
  if (!node.isSwitch && choices.size() < 2 &&
      (node.edges.size() < 2 || !sweepAsDeclared(block, scope, ConstructKind::Selection)))
    dropDeclaration(block);
  if (node.isSwitch || choices.size() > 1 || node.declared.block != kNone)
    makeSelection(block, scope);
  else if (!choices.empty())
    pending.push_back({choices[0], scope});
}

std::vector<Index> Builder::choicesOf(Index block, const Scope &scope) const {
  std::set<Index> choices;
  for (const Edge &edge : graph[block].edges)
    if (!edge.isBackEdge && !scope.isDeclaredExit(edge.to))
      choices.insert(edge.to);
  return {choices.begin(), choices.end()};
}

Index Builder::declaredMerge(Index header, const Scope &scope) const {
  for (Index block = graph[header].declared.block; block != kNone; block = graph[block].funnel)
    if (scope.isExit(block))
      return block;
  return graph[header].declared.block;
}

std::optional<Sweep> Builder::sweepAsDeclared(Index header, const Scope &scope,
                                              ConstructKind kind) const {
  Index merge = declaredMerge(header, scope);
  if (merge == kNone)
    return std::nullopt;
  Sweep sweep(graph, scope, kind, header, merge);
  bool staysUnreachable = !graph[merge].isKept && sweep.targets().empty() && !scope.isContinuing;
  if (sweep.cutsCycle() || (!sweep.reaches(merge) && !staysUnreachable))
    return std::nullopt;
  return sweep;
}

std::vector<Index> Builder::blocksFrom(Index start, std::set<Index> among) const {
  std::vector<Index> found;
  if (among.erase(start) != 0)
    found.push_back(start);
  for (size_t next = 0; next < found.size(); ++next)
    for (const Edge &edge : graph[found[next]].edges)
      if (!edge.isBackEdge && among.erase(edge.to) != 0)
        found.push_back(edge.to);
  return found;
}

Change Builder::close(Index header, const Scope &scope, const Sweep &sweep) {
  Change change{.kind = Change::Kind::MergeDeclared, .at = header, .targets = sweep.targets()};
  // Invocations no longer meet at a declared merge block that is now inside the construct.
  if (Index declared = graph[header].declared.block;
      std::ranges::count(sweep.blocks, declared) != 0)
    change.reconverging = blocksFrom(declared, {sweep.blocks.begin(), sweep.blocks.end()});
  std::vector<Index> &targets = change.targets;
  Index &merge = graph[header].merge.block;
  if (targets.size() == 1 && !scope.isExit(targets[0])) {
    merge = targets[0];
  } else {
    change.block = merge = graph.add(targets.empty() ? graph[header].declared.block : kNone);
    auto isExit = [&](Index to) { return scope.isDeclaredExit(to); };
    std::ranges::sort(targets, std::greater{},
                      [&](Index to) { return std::tuple(isExit(to), graph[to].height, to); });
    graph.funnel(sweep.leavingEdges(), merge, targets, std::ranges::count_if(targets, isExit));
  }
  pending.push_back({merge, scope});
  return change;
}

/// What the declared construct held, and what now follows the construct, is run after invocations
/// have met again.
void Builder::report(Change change, const Scope &scope) {
  const Node &header = graph[change.at];
  if (header.merge == header.declared)
    return;
  if (Index declared = header.declared.block;
      declared != kNone && declared != header.merge.block && !scope.isExit(header.merge.block)) {
    Sweep rest(graph, scope, ConstructKind::Loop, header.merge.block, declared);
    if (rest.reaches(declared))
      change.reconverging.insert(change.reconverging.end(), rest.blocks.begin(), rest.blocks.end());
  }
  if (change.targets.size() > 1)
    changeOfSelector[graph[change.block].selector] = changes.size();
  changes.push_back(std::move(change));
}

void Builder::dropDeclaration(Index block) {
  if (graph[block].declared.block != kNone)
    changes.push_back({Change::Kind::MergeDropped, block});
  graph[block].declared = {};
  graph[block].declarer = kNone;
}

Structure structurize(const cfg::Function &function) {
  Structure structure{Graph(function), {}};
  Change removal{.kind = Change::Kind::UnreachableRemoved, .at = kNone};
  for (Index block = 0; block < function.blocks.size(); ++block)
    if (!structure.graph[block].isKept)
      removal.blocks.push_back(block);
  splitEntry(structure);
  reduceCycles(structure);
  measureHeights(structure.graph);
  Builder(structure).run();

  std::erase_if(removal.blocks, [&](Index block) {
    return structure.graph[block].isKept && function.blocks[block].body.empty();
  });
  if (!removal.blocks.empty()) {
    removal.at = removal.blocks[0];
    structure.changes.push_back(std::move(removal));
  }
  return structure;
}

} // namespace spvrt::structurize
