#include "run/plan/ChangedCode.h"

#include <algorithm>

namespace spvrt::plan {

std::vector<bool> ChangedCode::slice(std::vector<uint32_t> roots, const Coverage *coverage) const {
  auto ran = [&](Point point) { return !coverage || coverage->has(point); };
  std::vector<bool> reached(nodes.size());
  while (!roots.empty()) {
    uint32_t next = roots.back();
    roots.pop_back();
    if (reached[next] || !ran(nodes[next].block))
      continue;
    reached[next] = true;
    for (auto [node, point] : nodes[next].uses)
      if (ran(point))
        roots.push_back(node);
  }
  return reached;
}

ChangedCode ChangedCode::reversed() const {
  ChangedCode users{std::vector<Node>(nodes.size())};
  for (uint32_t index = 0; index < nodes.size(); ++index)
    for (const Use &use : nodes[index].uses)
      users.nodes[use.node].uses.push_back({index});
  return users;
}

std::vector<bool> ChangedCode::findLive(const Coverage *coverage) const {
  std::vector<uint32_t> effects;
  for (uint32_t index = 0; index < nodes.size(); ++index)
    if (nodes[index].isEffect && (!coverage || coverage->hasAll(nodes[index].outcomes)))
      effects.push_back(index);
  return slice(std::move(effects), coverage);
}

std::vector<const ChangedCode::Node *> ChangedCode::findUntested(const Coverage &coverage) const {
  std::vector<bool> live = findLive(&coverage);
  std::vector<const Node *> untested;
  for (size_t index = 0; index < nodes.size(); ++index)
    if (nodes[index].isChanged && !(live[index] && coverage.hasAll(nodes[index].outcomes) &&
                                    coverage.hasAll(nodes[index].repeats)))
      untested.push_back(&nodes[index]);
  return untested;
}

std::set<ChangedCode::Point> ChangedCode::changedPoints() const {
  std::set<Point> points;
  for (const Node &node : nodes)
    if (node.isChanged) {
      points.insert(node.block);
      points.insert(node.outcomes.begin(), node.outcomes.end());
      points.insert(node.repeats.begin(), node.repeats.end());
    }
  return points;
}

void ChangedCode::append(ChangedCode other, uint32_t blocks, uint32_t decisions) {
  auto move = [&](Point &point) {
    point.index += point.type == Point::Type::Block ? blocks : decisions;
  };
  auto firstNode = static_cast<uint32_t>(nodes.size());
  for (Node &node : other.nodes) {
    move(node.block);
    std::ranges::for_each(node.outcomes, move);
    std::ranges::for_each(node.repeats, move);
    for (Use &use : node.uses) {
      use.node += firstNode;
      move(use.point);
    }
    nodes.push_back(std::move(node));
  }
  barriers.insert(barriers.end(), other.barriers.begin(), other.barriers.end());
  accesses.insert(accesses.end(), other.accesses.begin(), other.accesses.end());
}

} // namespace spvrt::plan
