#include "spirv/diff/Colors.h"

#include <algorithm>
#include <utility>

namespace spvrt::graph {
namespace {

/// Keeps the work linear. Longer chains are told apart by following them from their ends.
constexpr int kMaxRounds = 24;

/// Color refinement over the unpaired nodes. Paired nodes have fixed colors of their own.
class Refinement {
public:
  Refinement(const Side &side, bool isLeft) : program(side.program), colors(program.size()) {
    for (NodeId id = 0; id < program.size(); ++id) {
      if (!side.isOpen(id)) {
        colors[id] = mix(0, isLeft ? id : side.partner[id]);
        continue;
      }
      const Node &node = program[id];
      open.push_back(id);
      Color color = mix(mix(mix(shapeOf(node), node.position), node.line.line), node.line.column);
      colors[id] = node.line.file == kNoNode ? color : mix(color, shapeOf(program[node.line.file]));
    }
    fromUsers.resize(program.size());
    fromOperands.resize(program.size());
  }

  void refine() {
    for (NodeId id : open)
      fromUsers[id] = 0;
    for (NodeId id : open) {
      const Node &node = program[id];
      Color color = colors[id];
      uint64_t index = 0;
      auto link = [&](NodeId other) {
        color = mix(color, colors[other]);
        fromUsers[other] += mix(colors[id], index++); // A sum, because users have no order.
      };
      std::ranges::for_each(node.operands, link);
      if (node.parent != kNoNode)
        link(node.parent);
      fromOperands[id] = color;
    }
    for (NodeId id : open)
      colors[id] = mix(fromOperands[id], fromUsers[id]);
  }

  size_t countColors() const {
    std::vector<Color> sorted;
    sorted.reserve(open.size());
    for (NodeId id : open)
      sorted.push_back(colors[id]);
    std::ranges::sort(sorted);
    return sorted.size() - std::ranges::unique(sorted).size();
  }

  std::vector<Color> take() { return std::move(colors); }

private:
  const Program &program;
  std::vector<Color> colors, fromUsers, fromOperands;
  std::vector<NodeId> open;
};

} // namespace

Color mix(Color seed, uint64_t value) {
  Color x = (seed * 0x9E3779B97F4A7C15) + value + 1;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

Color shapeOf(const Node &node) {
  Color color = mix(1, static_cast<uint32_t>(node.opcode));
  for (uint32_t word : node.literals)
    color = mix(color, word);
  return color;
}

std::array<std::vector<Color>, 2> colorOpenNodes(const Side &left, const Side &right) {
  Refinement a(left, true);
  Refinement b(right, false);
  size_t count = a.countColors();
  for (int round = 0; round < kMaxRounds; ++round) {
    a.refine();
    b.refine();
    if (size_t before = std::exchange(count, a.countColors()); before == count)
      break;
  }
  return {a.take(), b.take()};
}

} // namespace spvrt::graph
