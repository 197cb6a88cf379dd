// Selections and switches.

#include "spirv/structurize/Builder.h"

#include <algorithm>

namespace spvrt::structurize {

Sweep Builder::sweepSelection(Index header, const Scope &scope, ConstructKind kind) const {
  if (std::optional<Sweep> declared = sweepAsDeclared(header, scope, kind))
    return *declared;
  // A switch without a default has its merge block in that place.
  if (Index fallback = graph[header].edges[0].to;
      kind == ConstructKind::Switch && !scope.isExit(fallback) &&
      graph[fallback].parents.size() > graph.edgesBetween(header, fallback).size())
    if (Sweep sweep(graph, scope, kind, header, fallback); sweep.endsAt(fallback))
      return sweep;

  // A shortcut for an arm that ends early. A walk along the other would make a series of these
  // take quadratic time.
  if (const std::vector<Edge> &edges = graph[header].edges;
      kind == ConstructKind::Selection && !scope.isContinuing) {
    auto [lower, rest] = std::ranges::minmax({edges[0].to, edges[1].to}, {},
                                             [&](Index to) { return graph[to].height; });
    if (graph[lower].height < graph[rest].height && graph[rest].parents.size() == 1 &&
        !scope.isExit(rest))
      if (Sweep early(graph, scope, kind, header, rest); early.endsAt(rest))
        return early;
  }

  Sweep whole(graph, scope, kind, header, kNone);
  if (!std::ranges::all_of(whole.targets(), [&](Index to) { return scope.isExit(to); }))
    return whole;
  // The arms do not meet. If all but one end early, that one is what follows the construct.
  if (!whole.arms.empty()) {
    Index rest = std::ranges::max(whole.arms, {}, [&](const Sweep::Arm &arm) {
                   return std::pair(arm.leaves, graph[arm.entry].height);
                 }).entry;
    if (Sweep early(graph, scope, kind, header, rest); early.endsAt(rest))
      return early;
  }
  // An unreachable merge block would end a path, so one of the breaks or continues goes through it.
  if (scope.isContinuing && whole.targets().empty())
    for (Index exit : {scope.switchMerge, scope.continueTarget, scope.loopMerge})
      if (Sweep through(graph, scope, kind, header, exit); through.endsAt(exit))
        return through;
  return whole;
}

/// A switch dominates its cases, so none can be the target of a break or a continue.
void Builder::addCaseBlocks(Index header, const Scope &inner) {
  for (Index exit : {inner.loopMerge, inner.continueTarget})
    if (std::vector<EdgeRef> edges = graph.edgesBetween(header, exit); !edges.empty()) {
      Index added = graph.add();
      graph.funnel(edges, added, {&exit, 1});
      changes.push_back({Change::Kind::CaseAdded, header, added, {exit}});
    }
}

/// A case must come directly before the one that it falls through to.
void Builder::sortCases(Index header, std::span<const Sweep::Arm> cases) {
  // A case comes after those that fall through to it, so each chain is met at its start.
  struct Link {
    Index first;
    size_t distance;
  };
  std::map<Index, Link> links;
  for (const Sweep::Arm &each : cases)
    if (each.nextCase != kNone) {
      Link own = links.try_emplace(each.entry, each.entry, 0).first->second;
      links[each.nextCase] = {own.first, own.distance + 1};
    }
  auto literals = std::span(graph[header].edges).subspan(1);
  std::map<Index, size_t> chainPlaces;
  std::map<uint32_t, std::pair<size_t, size_t>> ranks;
  for (const Edge &edge : literals) {
    size_t place = ranks.size();
    auto link = links.find(edge.to);
    ranks[edge.choice] =
        link == links.end()
            ? std::pair(place, size_t{0})
            : std::pair(chainPlaces.try_emplace(link->second.first, place).first->second,
                        link->second.distance);
  }
  auto rankOf = [&](const Edge &edge) { return std::pair(ranks[edge.choice], edge.choice); };
  if (std::ranges::is_sorted(literals, {}, rankOf))
    return;
  std::ranges::sort(literals, {}, rankOf);
  changes.push_back({Change::Kind::CasesSorted, header});
}

void Builder::makeSelection(Index header, const Scope &scope) {
  bool isSwitch = graph[header].isSwitch;
  Sweep sweep =
      sweepSelection(header, scope, isSwitch ? ConstructKind::Switch : ConstructKind::Selection);
  Change change = close(header, scope, sweep);

  Scope inner = scope;
  inner.selectionMerge = inner.backEdgeBlock = kNone;
  (isSwitch ? inner.switchMerge : inner.selectionMerge) = graph[header].merge.block;
  for (const Sweep::Arm &arm : sweep.arms) {
    inner.nextCase = arm.nextCase;
    pending.push_back({arm.entry, inner});
    // Invocations need not meet at a case, as they would at a merge block.
    if (arm.nextCase != kNone && graph[header].declared.block == kNone)
      std::ranges::copy(Sweep(graph,
                              {.switchMerge = inner.switchMerge,
                               .loopMerge = inner.loopMerge,
                               .continueTarget = inner.continueTarget},
                              ConstructKind::Loop, arm.nextCase, kNone)
                            .blocks,
                        std::back_inserter(change.reconverging));
  }
  if (auto cause = changeOfSelector.find(graph[header].selector); cause != changeOfSelector.end())
    std::ranges::copy(sweep.blocks, std::back_inserter(changes[cause->second].reconverging));
  if (isSwitch) {
    addCaseBlocks(header, inner);
    sortCases(header, sweep.arms);
  }
  report(std::move(change), scope);
}

} // namespace spvrt::structurize
