// Marks the changed code in a version's graph, with what must happen for each part to count as
// tested.

#include "run/changes/Control.h"
#include "run/harness/Reachable.h"
#include "run/instrument/Shadow.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt::changes {
namespace {

using namespace harness;
using Node = plan::ChangedCode::Node;
using Point = plan::Coverage::Point;

constexpr std::array kBarriers{Op::OpControlBarrier,
                               Op::OpMemoryBarrier,
                               Op::OpControlBarrierArriveINTEL,
                               Op::OpControlBarrierWaitINTEL,
                               Op::OpBeginInvocationInterlockEXT,
                               Op::OpEndInvocationInterlockEXT};

bool synchronizes(const AnalyzedShader &shader) {
  return std::ranges::any_of(kBarriers, [&](Op op) { return shader.has(op); }) ||
         !instrument::findOtherOrdering(shader).empty();
}

bool namesVariables(const Module &module) {
  return std::ranges::any_of(module.instructions(), [&](const Instruction &each) {
    return each.opcode() == Op::OpName && module[each.operand(0)].has(Trait::Variable);
  });
}

Side sideOf(const Module &index, Id entry, bool hasNames) {
  auto hashName = [&index, hasNames](size_t number) -> uint64_t {
    const Instruction &access = index.instructions()[number - 1];
    bool isAccess = access.opcode() == Op::OpLoad || access.opcode() == Op::OpStore;
    return hasNames && isAccess ? hashOf(index.name(index.rootOf(access.operand(0)))) : 0;
  };
  return {index, entry, hashName};
}

/// Nodes are known by their index, which is an instruction's number less 1.
class Marker {
public:
  Marker(const AnalyzedShader &shader, const Changes &changes)
      : graph(shader), control(graph), changes(changes), nodes(graph.code.nodes),
        live(graph.code.findLive(nullptr)) {}

  plan::ChangedCode run(bool isSynchronized) && {
    std::vector<uint32_t> newStores;
    for (size_t number : changes.changed[0])
      if (mark(number - 1, false))
        addDemands(number - 1, newStores);
    for (size_t number : changes.users[0])
      if (mark(number - 1))
        keepNewOutcomes(nodes[number - 1]);
    if (isSynchronized)
      findSynchronization();
    markConflictingStores(newStores);
    markReaders(std::move(newStores));
    return std::move(graph.code);
  }

private:
  const Instruction &at(uint32_t node) const { return graph.index.instructions()[node]; }
  Id blockOf(uint32_t node) const { return graph.points.labels[nodes[node].block.index]; }
  /// The variable or pointer that an instruction writes through, or 0.
  Id targetOf(uint32_t node) const {
    std::optional<size_t> written = at(node).writtenOperand();
    return written ? graph.index.rootOf(at(node).operand(*written)) : 0;
  }

  /// False if it is marked already, or cannot matter.
  bool mark(uint32_t node, bool isOnlyAffected = true) {
    if (!live[node] || nodes[node].instruction == 0 || std::exchange(nodes[node].isChanged, true))
      return false;
    nodes[node].isOnlyAffected = isOnlyAffected;
    for (Id header : control.openLoopsAround(blockOf(node)))
      nodes[node].repeats.push_back(graph.points.ofRepeat(header));
    return true;
  }

  void addDemands(uint32_t node, std::vector<uint32_t> &newStores) {
    const Instruction &instruction = at(node);
    std::vector<Point> &outcomes = nodes[node].outcomes;
    if (instruction.opcode() == Op::OpSwitch &&
        !foldedValue(graph.index, instruction.operand(0), Folding::Literals))
      for (size_t operand = 2; operand < instruction.operands.size(); operand += 2)
        outcomes.push_back(graph.points.ofCase(blockOf(node), operand));
    // A block without a partner has other instructions behind each way into it.
    if (instruction.opcode() == Op::OpLabel && !changes.partners.contains(node + 1))
      for (Id from : graph.predecessors[instruction.result])
        outcomes.push_back(graph.points.ofEdge(from, instruction.result));
    // A store without a partner may have moved past a branch, or past another access.
    Id root = targetOf(node);
    if (!root || changes.partners.contains(node + 1) ||
        (graph.storageOf(root) == spv::StorageClass::Function &&
         !changes.keptVariables.contains(root)))
      return;
    newStores.push_back(node);
  }

  /// Each store to the same variable may overwrite a new one, or be overwritten by it. So it must
  /// have run, and have been bypassed.
  void markConflictingStores(const std::vector<uint32_t> &newStores) {
    std::set<Id> roots;
    for (uint32_t node : newStores)
      roots.insert(targetOf(node));
    for (uint32_t node = 0; node < nodes.size(); ++node)
      if (nodes[node].instruction != 0 && live[node] && roots.contains(targetOf(node))) {
        mark(node);
        for (Id branch : control.controllersOf(blockOf(node)))
          std::ranges::copy(graph.outcomesOf(branch), std::back_inserter(nodes[node].outcomes));
      }
  }

  /// A phi or an OpSelect that chooses as its partner does need only take the values that differ.
  void keepNewOutcomes(Node &node) const {
    auto isNewAt = [&](Point point) {
      return std::ranges::any_of(node.uses, [&](const plan::ChangedCode::Use &used) {
        return used.point == point && nodes[used.node].instruction != 0 &&
               !changes.partners.contains(used.node + 1);
      });
    };
    if (!isNewAt({}))
      std::erase_if(node.outcomes, std::not_fn(isNewAt));
  }

  /// The loads that can see such a store read something else than their partners do. In memory that
  /// invocations share, that goes for every access.
  void markReaders(std::vector<uint32_t> stores) {
    std::set<uint32_t> seen(stores.begin(), stores.end());
    for (const auto &[root, accesses] : graph.sharedAccesses)
      if (std::ranges::any_of(accesses, [&](uint32_t node) { return seen.contains(node); }))
        for (uint32_t node : accesses)
          mark(node);
    plan::ChangedCode users = graph.code.reversed();
    while (!stores.empty()) {
      uint32_t node = stores.back();
      stores.pop_back();
      for (const plan::ChangedCode::Use &user : users.nodes[node].uses)
        if (nodes[user.node].instruction == 0 && seen.insert(user.node).second)
          stores.push_back(user.node);
        else if (nodes[user.node].instruction != 0 && at(user.node).opcode() == Op::OpLoad)
          mark(user.node);
    }
  }

  void findSynchronization() {
    std::vector<bool> isConcerned = graph.code.slice(graph.steering, nullptr);
    for (const auto &[root, accesses] : graph.sharedAccesses)
      for (uint32_t node : accesses)
        if (std::ranges::binary_search(changes.changed[0], node + 1) &&
            !changes.storesInPlace.contains(node + 1))
          isConcerned[node] = true;
    for (uint32_t node = 0; node < nodes.size(); ++node)
      if (nodes[node].isChanged && std::ranges::count(kBarriers, at(node).opcode()) > 0)
        graph.code.barriers.push_back(node + 1);
      else if (nodes[node].isChanged && isConcerned[node])
        graph.code.accesses.push_back(node + 1);
  }

  Graph graph;
  Control control;
  const Changes &changes;
  std::vector<Node> &nodes;
  const std::vector<bool> live;
};

} // namespace

Changes findChangesByNames(const Module &first, Id firstEntry, const Module &second,
                           Id secondEntry) {
  bool hasNames = namesVariables(first) && namesVariables(second);
  return findChanges(sideOf(first, firstEntry, hasNames), sideOf(second, secondEntry, hasNames));
}

plan::ChangedCode findChangedCode(const AnalyzedShader &shader, const AnalyzedShader &other) {
  Changes changes =
      findChangesByNames(shader.module, shader.function(), other.module, other.function());
  if (changes.changed[0].empty() && changes.users[0].empty())
    return {};
  return Marker(shader, changes).run(synchronizes(shader) || synchronizes(other));
}

} // namespace spvrt::changes
