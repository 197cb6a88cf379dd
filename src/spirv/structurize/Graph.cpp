#include "spirv/structurize/Graph.h"

#include <algorithm>
#include <map>
#include <utility>

namespace spvrt::structurize {

using spv::Op;

Graph::Graph(const cfg::Function &function)
    : nodes(function.blocks.size(), Node{.isKept = false}), inputBlocks(function.blocks.size()) {
  for (Index index : function.branchGraph().reversePostOrder()) {
    const cfg::Block &block = function.blocks[index];
    Node &node = nodes[index];
    node.body = node.terminator = index;
    node.declarer = block.mergeInstruction ? index : kNone;
    node.isKept = true;
    node.isSwitch = block.terminator->opcode() == Op::OpSwitch;
    node.isEmpty = block.terminator->opcode() == Op::OpBranch &&
                   std::ranges::all_of(block.body, [](const binary::Instruction &each) {
                     return each.opcode() == Op::OpLine || each.opcode() == Op::OpNoLine;
                   });
    node.declared = {block.merge, block.continueTarget};
    for (uint32_t choice = 0; Index to : block.successors)
      connect(index, {.to = to, .choice = choice++, .phiParent = index, .phiBlock = to});
  }
}

Index Graph::add(Index unreachable) {
  if (unreachable != kNone && !nodes[unreachable].isKept) {
    nodes[unreachable].isKept = true;
    return unreachable;
  }
  nodes.emplace_back();
  return size() - 1;
}

void Graph::connect(Index from, Edge edge) {
  (edge.isBackEdge ? nodes[edge.to].latches : nodes[edge.to].parents).push_back(from);
  nodes[from].height = std::max(nodes[from].height, nodes[edge.to].height);
  nodes[from].edges.push_back(std::move(edge));
}

void Graph::disconnect(EdgeRef ref) {
  const Edge &edge = (*this)[ref];
  std::vector<Index> &sources = edge.isBackEdge ? nodes[edge.to].latches : nodes[edge.to].parents;
  sources.erase(std::ranges::find(sources, ref.from));
}

void Graph::retarget(EdgeRef ref, Index to, bool isBackEdge) {
  disconnect(ref);
  (*this)[ref].to = to;
  (*this)[ref].isBackEdge = isBackEdge;
  (isBackEdge ? nodes[to].latches : nodes[to].parents).push_back(ref.from);
}

std::vector<EdgeRef> Graph::edgesBetween(Index from, Index to) const {
  std::vector<EdgeRef> found;
  for (uint32_t position = 0; position < nodes[from].edges.size(); ++position)
    if (nodes[from].edges[position].to == to)
      found.push_back({from, position});
  return found;
}

Index Graph::splitOffTerminator(Index block) {
  Index added = add();
  Node &first = nodes[block], &second = nodes[added];
  for (uint32_t position = 0; position < first.edges.size(); ++position) {
    disconnect({block, position});
    connect(added, std::move(first.edges[position]));
  }
  first.edges.clear();
  std::swap(first.terminator, second.terminator);
  std::swap(first.selector, second.selector);
  std::swap(first.isSwitch, second.isSwitch);
  connect(block, {added});
  return added;
}

/// Where one block has edges to several targets, all but the first pass through a block of their
/// own.
void Graph::gather(std::span<const EdgeRef> edges, Index through) {
  std::map<Index, std::map<Index, Index>> routes; // By source and old target.
  for (EdgeRef ref : edges) {
    std::map<Index, Index> &own = routes[ref.from];
    auto [route, isNew] = own.try_emplace((*this)[ref].to, through);
    if (isNew && own.size() > 1)
      connect(route->second = add(), {through});
    retarget(ref, route->second);
  }
}

void Graph::addDispatch(Index block, std::span<const Index> targets, size_t tested) {
  auto selector = static_cast<Index>(selectors.size());
  selectors.push_back(targets.size());
  for (uint32_t value = 0;; ++value) {
    nodes[block].selector = selector;
    if (size_t left = targets.size() - value; left == 2 || value >= tested) {
      nodes[block].isSwitch = left > 2;
      for (; value < targets.size(); ++value)
        connect(block, {targets[value], value});
      return;
    }
    Index next = add();
    nodes[next].height = nodes[targets[value + 1]].height;
    connect(block, {targets[value], value});
    connect(std::exchange(block, next), {next});
  }
}

void Graph::funnel(std::span<const EdgeRef> edges, Index through, std::span<const Index> targets,
                   size_t tested) {
  if (targets.size() == 1) {
    connect(through, {.to = targets[0], .isBackEdge = (*this)[edges[0]].isBackEdge});
  } else if (!targets.empty()) {
    std::map<Index, uint32_t> values;
    for (Index target : targets)
      values.emplace(target, values.size());
    for (EdgeRef ref : edges)
      (*this)[ref].selects.emplace_back(selectors.size(), values[(*this)[ref].to]);
    addDispatch(through, targets, tested);
  }
  for (Index target : targets)
    nodes[target].funnel = through;
  gather(edges, through);
}

/// What the block's own edge carries moves to the edges that came to it so far.
void Graph::sendThrough(std::span<const EdgeRef> edges, Index block) {
  Edge &onward = nodes[block].edges[0];
  std::vector<EdgeRef> all;
  std::vector<Index> parents = nodes[block].parents;
  std::ranges::sort(parents);
  parents.erase(std::ranges::unique(parents).begin(), parents.end());
  for (Index parent : parents)
    for (EdgeRef ref : edgesBetween(parent, block)) {
      Edge &edge = (*this)[all.emplace_back(ref)];
      edge.phiParent = onward.phiParent;
      edge.phiBlock = onward.phiBlock;
      edge.selects.insert(edge.selects.end(), onward.selects.begin(), onward.selects.end());
    }
  onward = {.to = onward.to, .isBackEdge = onward.isBackEdge};
  nodes[block].terminator = kNone;
  all.insert(all.end(), edges.begin(), edges.end());
  gather(all, block);
}

cfg::Digraph Graph::digraph(bool structural) const {
  cfg::EdgeList list;
  for (Index index = 0; index < size(); ++index) {
    for (const Edge &edge : nodes[index].edges)
      list.emplace_back(index, edge.to);
    for (Index declared : {nodes[index].merge.continueTarget, nodes[index].merge.block})
      if (structural && declared != kNone)
        list.emplace_back(index, declared);
  }
  return {size(), list};
}

} // namespace spvrt::structurize
