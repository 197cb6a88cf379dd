#include "spirv/cfg/Digraph.h"

#include <algorithm>
#include <numeric>

namespace spvrt::cfg {

Digraph::Digraph(size_t nodeCount, const EdgeList &edges)
    : starts(nodeCount + 1), targets(edges.size()) {
  for (auto [from, to] : edges)
    ++starts[from];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (size_t i = edges.size(); i-- > 0;)
    targets[--starts[edges[i].first]] = edges[i].second;
}

std::vector<Index> Digraph::reversePostOrder() const {
  if (size() == 1)
    return {0};
  std::vector<Index> order;
  std::vector<bool> seen(size());
  std::vector<std::pair<Index, Index>> path; // A node, and how many successors are left.
  order.reserve(size());
  path.reserve(size());
  auto enter = [&](Index node) {
    seen[node] = true;
    path.emplace_back(node, successors(node).size());
  };
  if (size() != 0)
    enter(0);
  while (!path.empty()) {
    auto &[node, left] = path.back();
    if (left == 0) {
      order.push_back(node);
      path.pop_back();
    } else if (Index next = successors(node)[--left]; !seen[next]) {
      enter(next);
    }
  }
  std::ranges::reverse(order);
  return order;
}

Ancestry::Ancestry(std::span<const Index> parents, std::span<const Index> order)
    : numbers(parents.size()), sizes(parents.size()) {
  for (size_t i = order.size(); i-- > 0;) {
    ++sizes[order[i]];
    if (i != 0)
      sizes[parents[order[i]]] += sizes[order[i]];
  }
  // Each subtree gets a contiguous range of numbers.
  std::vector<Index> used(order.size() > 1 ? parents.size() : 0, 1);
  for (size_t i = 1; i < order.size(); ++i) {
    Index parent = parents[order[i]];
    numbers[order[i]] = numbers[parent] + used[parent];
    used[parent] += sizes[order[i]];
  }
}

/// The iterative algorithm of Cooper, Harvey and Kennedy, on positions in reverse post-order.
Ancestry dominators(const Digraph &graph) {
  if (static constexpr Index kRoot[] = {0}; graph.size() == 1)
    return {kRoot, kRoot};
  std::vector<Index> order = graph.reversePostOrder();
  std::vector<Index> position(graph.size());
  for (Index i = 0; i < order.size(); ++i)
    position[order[i]] = i;

  // Meeting the latest predecessor first climbs the tree once for a block, not once for each edge.
  EdgeList reversed;
  reversed.reserve(2 * order.size());
  for (Index i = order.size(); i-- > 0;)
    for (Index successor : graph.successors(order[i]))
      reversed.emplace_back(position[successor], i);
  Digraph predecessors(order.size(), reversed);

  std::vector<Index> immediate(order.size(), kNone);
  if (!order.empty())
    immediate[0] = 0;
  auto meet = [&](Index a, Index b) {
    while (a != b)
      (a > b ? a : b) = immediate[std::max(a, b)];
    return a;
  };
  // Without a cycle, one round sees all predecessors of a block before the block.
  bool hasCycle =
      std::ranges::any_of(reversed, [](auto edge) { return edge.first <= edge.second; });
  for (bool changed = true; changed; changed &= hasCycle) {
    changed = false;
    for (Index i = 1; i < order.size(); ++i) {
      Index common = kNone;
      for (Index predecessor : predecessors.successors(i))
        if (immediate[predecessor] != kNone)
          common = common == kNone ? predecessor : meet(common, predecessor);
      changed |= std::exchange(immediate[i], common) != common;
    }
  }

  std::vector<Index> parents(graph.size(), kNone);
  for (Index i = 1; i < order.size(); ++i)
    parents[order[i]] = order[immediate[i]];
  return {parents, order};
}

/// Kosaraju's algorithm, with an entry added that leads to every node.
std::vector<std::vector<Index>> findCycles(size_t nodeCount, const EdgeList &edges) {
  EdgeList rooted, reversed;
  for (Index node = 0; node < nodeCount; ++node)
    rooted.emplace_back(0, node + 1);
  for (auto [from, to] : edges) {
    rooted.emplace_back(from + 1, to + 1);
    reversed.emplace_back(to, from);
  }
  Digraph predecessors(nodeCount, reversed);
  std::vector<bool> seen(nodeCount);
  std::vector<std::vector<Index>> cycles;
  for (Index shifted : Digraph(nodeCount + 1, rooted).reversePostOrder()) {
    Index first = shifted - 1;
    if (shifted == 0 || seen[first])
      continue;
    std::vector<Index> component{first};
    seen[first] = true;
    for (size_t next = 0; next < component.size(); ++next)
      for (Index predecessor : predecessors.successors(component[next]))
        if (!seen[predecessor]) {
          seen[predecessor] = true;
          component.push_back(predecessor);
        }
    if (component.size() > 1 || std::ranges::count(predecessors.successors(first), first) != 0)
      cycles.push_back(std::move(component));
  }
  return cycles;
}

} // namespace spvrt::cfg
