#include "spirv/diff/Matcher.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

namespace spvrt::graph {
namespace {

using Kind = Mismatch::Kind;

/// Nodes of both sides that share a key, in the order in which the keys first came.
class Groups {
public:
  void add(Color key, int side, NodeId id) {
    auto [entry, isNew] = indexOfKey.emplace(key, list.size());
    if (isNew)
      list.emplace_back();
    list[entry->second][side].push_back(id);
  }

  std::vector<Group> list;

private:
  std::unordered_map<Color, size_t> indexOfKey;
};

/// For each unpaired node, the unpaired nodes that use it, with the index of the operand.
using Users = std::unordered_map<NodeId, std::vector<std::pair<NodeId, uint32_t>>>;

Users usersOfOpenNodes(const Side &side) {
  Users users;
  for (NodeId id = 0; id < side.program.size(); ++id) {
    if (!side.isOpen(id))
      continue;
    uint32_t index = 0;
    for (NodeId operand : side.program[id].operands) {
      if (side.isOpen(operand))
        users[operand].emplace_back(id, index);
      ++index;
    }
  }
  return users;
}

} // namespace

Matcher::Matcher(Program leftProgram, Program rightProgram)
    : left{std::move(leftProgram), {}}, right{std::move(rightProgram), {}} {
  left.partner.assign(left.program.size(), kNoNode);
  right.partner.assign(right.program.size(), kNoNode);
  paired.reserve(left.program.size());
}

std::vector<Mismatch> Matcher::run() {
  // An entry point's model and name are unique, and most of a module hangs from them.
  pairOpenDeclarations([](const Side &side, NodeId id) -> Color {
    const Node &node = side.program[id];
    return node.opcode == spv::Op::OpEntryPoint ? shapeOf(node) : 0;
  });
  pairByColor();

  // The programs differ if anything is left. These passes only make the report shorter.
  auto byTarget = [&](const Side &side, NodeId id) -> Color {
    const Node &node = side.program[id];
    Color color = mix(1, static_cast<uint32_t>(node.opcode));
    if (node.hasResult || node.operands.empty() || node.opcode == spv::Op::OpEntryPoint)
      return isTypeOrConstant(node) ? 0 : color;
    NodeId target = node.operands[0];
    return side.isOpen(target) ? 0 : mix(color, &side == &left ? target : side.partner[target]);
  };
  auto byShape = [&](const Side &side, NodeId id) -> Color {
    Color color = byTarget(side, id);
    return color == 0 ? 0 : mix(color, shapeOf(side.program[id]));
  };
  for (int pass = 0; pass < 2; ++pass) { // Attachments follow what the first pass pairs.
    pairOpenDeclarations(byShape);
    pairOpenDeclarations(byTarget);
  }
  reportUnpaired();
  return std::move(mismatches);
}

bool Matcher::pair(NodeId a, NodeId b, NodeId site) {
  if (left.partner[a] != kNoNode || right.partner[b] != kNoNode)
    return left.partner[a] == b;
  left.partner[a] = b;
  right.partner[b] = a;
  paired.push_back(a);
  const Node &node = left.program[a];
  bool isDeclaration = node.parent == kNoNode && node.children.empty();
  (node.children.empty() ? instructions : containers).push_back({a, b, isDeclaration ? site : a});
  return true;
}

void Matcher::drain() {
  while (!containers.empty() || !instructions.empty()) {
    std::deque<Pair> &queue = containers.empty() ? instructions : containers;
    Pair next = queue.front();
    queue.pop_front();
    compare(next);
  }
}

bool Matcher::sameShape(NodeId a, NodeId b) const {
  const Node &x = left.program[a];
  const Node &y = right.program[b];
  return x.opcode == y.opcode && x.literals == y.literals && x.operands.size() == y.operands.size();
}

bool Matcher::sameLine(NodeId a, NodeId b) const {
  const Line &x = left.program[a].line;
  const Line &y = right.program[b].line;
  if (x.file == kNoNode || y.file == kNoNode)
    return x.file == y.file;
  return x.line == y.line && x.column == y.column && sameShape(x.file, y.file);
}

void Matcher::compare(const Pair &next) {
  auto [a, b, site] = next;
  const Node &x = left.program[a];
  const Node &y = right.program[b];
  bool sameHome = x.parent == kNoNode || y.parent == kNoNode ? x.parent == y.parent
                                                             : pair(x.parent, y.parent, site);
  bool equal = sameHome && sameShape(a, b);
  if (!equal)
    mismatches.push_back({Kind::Instruction, a, b, kNoNode, kNoNode, site});
  else if (!sameLine(a, b))
    mismatches.push_back({Kind::Line, a, b, kNoNode, kNoNode, site});
  pairChildren(a, b);

  if (x.opcode != y.opcode)
    return;
  for (size_t i = 0; i < std::min(x.operands.size(), y.operands.size()); ++i) {
    NodeId p = x.operands[i];
    NodeId q = y.operands[i];
    if (left.partner[p] == q || (sameShape(p, q) && pair(p, q, site)))
      continue;
    if (std::exchange(equal, false))
      mismatches.push_back({Kind::Operand, a, b, p, q, site});
  }
}

void Matcher::pairChildren(NodeId a, NodeId b) {
  const std::vector<NodeId> &xs = left.program[a].children;
  const std::vector<NodeId> &ys = right.program[b].children;
  auto pairChild = [&](NodeId p, NodeId q) {
    if (!pair(p, q, p))
      mismatches.push_back({Kind::Instruction, p, q, kNoNode, kNoNode, p});
    pairBranchTargets(p, q);
  };

  // A function's other blocks are paired through the edges that lead to them.
  if (!left.program[a].isLabel() && !xs.empty() && !ys.empty()) {
    for (size_t i = 0; i + 1 < std::min(xs.size(), ys.size()); ++i) {
      pairChild(xs[i], ys[i]);
      if (left.program[xs[i]].isLabel())
        break;
    }
    return pairChild(xs.back(), ys.back());
  }

  // Where the lengths differ, the middle stays unpaired, or is paired by use and out of place.
  size_t common = std::min(xs.size(), ys.size());
  size_t head = 0;
  for (; head < common && (xs.size() == ys.size() || sameShape(xs[head], ys[head])); ++head)
    pairChild(xs[head], ys[head]);
  size_t tail = 0;
  for (; head + tail < common && sameShape(xs.rbegin()[tail], ys.rbegin()[tail]); ++tail)
    pairChild(xs.rbegin()[tail], ys.rbegin()[tail]);
  if (xs.size() != ys.size())
    mismatches.push_back({Kind::Instruction, head + tail < xs.size() ? xs[head] : kNoNode,
                          head + tail < ys.size() ? ys[head] : kNoNode, kNoNode, kNoNode, a});
}

void Matcher::pairBranchTargets(NodeId a, NodeId b) {
  const Node &x = left.program[a];
  const Node &y = right.program[b];
  if (x.hasResult || x.opcode != y.opcode)
    return;
  for (size_t i = 0; i < std::min(x.operands.size(), y.operands.size()); ++i)
    if (left.program[x.operands[i]].isLabel() && right.program[y.operands[i]].isLabel())
      pair(x.operands[i], y.operands[i], a); // A conflict is reported when `a` is compared.
}

/// Pairs module-level nodes that have the same key, other than 0, in order.
template <typename Key>
void Matcher::pairOpenDeclarations(Key key) {
  Groups groups;
  for (const Side *side : {&left, &right})
    for (NodeId id = 0; id < side->program.size(); ++id)
      if (side->isOpen(id) && side->program[id].parent == kNoNode)
        if (Color color = key(*side, id); color != 0)
          groups.add(color, side == &right, id);
  for (const auto &[lefts, rights] : groups.list) {
    for (size_t i = 0; i < std::min(lefts.size(), rights.size()); ++i) {
      pair(lefts[i], rights[i], kNoNode);
      drain();
    }
  }
}

/// Whether two unpaired nodes agree with the pairs so far, as far as their own operands show.
bool Matcher::mayPair(NodeId a, NodeId b) const {
  return std::ranges::equal(left.program[a].operands, right.program[b].operands,
                            [&](NodeId p, NodeId q) {
                              return left.partner[p] == q || (left.isOpen(p) && right.isOpen(q));
                            });
}

/// Pairs one more node of a group, if it can, and takes it and what is paired by now off the group.
void Matcher::pairNext(Group &group) {
  auto &[lefts, rights] = group;
  NodeId a = lefts.back();
  lefts.pop_back();
  for (size_t i = rights.size(); i-- > 0 && left.isOpen(a);) {
    NodeId b = rights[i];
    if (right.isOpen(b) && !mayPair(a, b))
      continue;
    pair(a, b, kNoNode);
    drain();
    rights[i] = rights.back();
    rights.pop_back();
  }
}

/// Pairs what no entry point reaches: names, decorations, unused variables and functions. Nodes of
/// one color are interchangeable until a choice is made nearby. So each pair splits off its users
/// as groups of their own, and the smallest group, which is the most constrained, goes first.
void Matcher::pairByColor() {
  auto colors = colorOpenNodes(left, right);
  std::array<Users, 2> users{usersOfOpenNodes(left), usersOfOpenNodes(right)};
  std::array<const Side *, 2> sides{&left, &right};

  std::multimap<size_t, Group> pending;
  auto enqueue = [&](Groups &groups) {
    for (Group &group : groups.list)
      if (size_t size = group[0].size(); size > 0)
        pending.emplace(size, std::move(group));
  };
  Groups declarations;
  for (int side : {0, 1})
    for (NodeId id = 0; id < sides[side]->program.size(); ++id)
      if (sides[side]->isOpen(id) && sides[side]->program[id].parent == kNoNode)
        declarations.add(colors[side][id], side, id);
  enqueue(declarations);

  for (size_t followed = paired.size(); !pending.empty();) {
    Group &smallest = pending.begin()->second;
    pairNext(smallest);
    if (smallest[0].empty())
      pending.erase(pending.begin());
    for (; followed < paired.size(); ++followed) {
      NodeId a = paired[followed];
      Groups groups;
      for (int side : {0, 1})
        for (auto [user, index] : users[side][side == 0 ? a : left.partner[a]])
          if (sides[side]->isOpen(user))
            groups.add(mix(colors[side][user], index), side, user);
      enqueue(groups);
    }
  }
}

void Matcher::reportUnpaired() {
  // Locals, types and constants are left over as a result of another mismatch, which says more.
  for (bool all : {false, true}) {
    if (all && !mismatches.empty())
      return;
    for (const Side *side : {&left, &right}) {
      for (NodeId id = 0; id < side->program.size(); ++id) {
        const Node &node = side->program[id];
        if (side->isOpen(id) && (all || (node.parent == kNoNode && !isTypeOrConstant(node))))
          mismatches.push_back(
              {Kind::Unpaired, side == &left ? id : kNoNode, side == &left ? kNoNode : id});
      }
    }
  }
}

} // namespace spvrt::graph
