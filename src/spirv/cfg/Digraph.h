#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

// Graph algorithms. None of them recurses, so the depth of a graph does not matter.

namespace spvrt::cfg {

using Index = uint32_t;
constexpr Index kNone = ~Index{0};

using EdgeList = std::vector<std::pair<Index, Index>>;

/// A directed graph whose entry is node 0. A node's successors keep the order of the edge list.
class Digraph {
public:
  Digraph(size_t nodeCount, const EdgeList &edges);

  size_t size() const { return starts.size() - 1; }
  std::span<const Index> successors(Index node) const {
    return std::span(targets).subspan(starts[node], starts[node + 1] - starts[node]);
  }

  /// The nodes that the entry reaches, each before all that it leads to, back edges aside. Where
  /// that leaves a choice, a node's successors stay in their order.
  std::vector<Index> reversePostOrder() const;

private:
  std::vector<Index> starts;
  std::vector<Index> targets;
};

/// Answers in constant time whether one node of a forest is an ancestor of another.
class Ancestry {
public:
  Ancestry() = default;
  /// `order` lists the nodes of the tree, root first and parents before their children.
  Ancestry(std::span<const Index> parents, std::span<const Index> order);

  bool has(Index node) const { return sizes[node] != 0; }
  /// A node contains itself. One that is not in the tree neither contains nor is contained.
  bool contains(Index outer, Index inner) const {
    return has(inner) && numbers[inner] - numbers[outer] < sizes[outer];
  }

private:
  std::vector<Index> numbers;
  std::vector<Index> sizes;
};

/// The dominator tree. It has exactly the nodes that the entry reaches.
Ancestry dominators(const Digraph &graph);

/// The strongly connected components that have an edge, of any graph.
std::vector<std::vector<Index>> findCycles(size_t nodeCount, const EdgeList &edges);

} // namespace spvrt::cfg
