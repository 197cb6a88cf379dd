#pragma once

#include "prove/graph/Graph.h"

#include <functional>

namespace spvrt::prove {

/// The values of a graph's terms for one choice of its unknowns.
class Sample {
public:
  /// Gives the bits of a term that is no arithmetic, such as an input or a load. It gets a hash of
  /// the term and of its operands' values, and must depend on nothing else but the node.
  using Choose = std::function<uint64_t(const Node &, uint64_t hash)>;
  Sample(const Graph &graph, Choose choose) : graph(graph), choose(std::move(choose)) {}

  uint64_t operator[](Term term);

private:
  uint64_t compute(const Node &node) const;

  const Graph &graph;
  Choose choose;
  /// Of the first terms of the graph. An operand always comes before its user.
  std::vector<uint64_t> values{0};
};

} // namespace spvrt::prove
