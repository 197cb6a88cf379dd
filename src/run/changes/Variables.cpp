#include "run/changes/Variables.h"

#include "run/harness/Reachable.h"

#include <algorithm>

namespace spvrt::changes {

using namespace harness;
using Storage = spv::StorageClass;

Variables::Variables(Graph &graph) : graph(graph), index(graph.index) {
  std::set<Path> outputPaths;
  for (auto [block, function] : graph.functionOf)
    for (const Instruction &instruction : blockAt(index, block)) {
      auto addWrite = [&](Id pointer) {
        if (Id own = findOwn(pointer))
          writes[own].push_back({&instruction, block, pathOf(pointer)});
        if (findOwn(pointer) && graph.storageOf(pointer) == Storage::Output &&
            outputPaths.insert(pathOf(pointer)).second)
          outputPointers.push_back(pointer);
      };
      if (std::optional<size_t> written = instruction.writtenOperand())
        addWrite(instruction.operand(*written));
      if (instruction.opcode() != Op::OpFunctionCall)
        continue;
      calls[block].push_back(&instruction);
      for (size_t operand = 1; operand < instruction.operands.size(); ++operand)
        addWrite(instruction.operand(operand));
    }
  for (auto &[variable, own] : writes)
    std::ranges::sort(own, {}, &Write::instruction);
}

Id Variables::findOwn(Id pointer) const {
  Id root = index.rootOf(pointer);
  std::optional<Storage> storage = graph.storageOf(root);
  // In the other stages, outputs are seen before the invocation ends.
  Model model = graph.shader.model;
  bool areOutputsOwn =
      model == Model::Vertex || model == Model::Fragment || model == Model::TessellationEvaluation;
  if (index[root].opcode() == Op::OpFunctionParameter)
    return storage == Storage::Function ? root : 0;
  bool isOwn = storage == Storage::Function || storage == Storage::Private ||
               (storage == Storage::Output && areOutputsOwn);
  return isOwn && index[root].has(Trait::Variable) ? root : 0;
}

Variables::Path Variables::pathOf(Id pointer) const {
  Path reversed;
  for (Id root = index.rootOf(pointer); pointer != root; pointer = index.baseOf(pointer))
    for (size_t operand = index[pointer].operands.size(); --operand != 0;)
      reversed.push_back(
          foldedValue(index, index[pointer].operand(operand), Folding::Literals).value_or(kAny));
  reversed.push_back(pointer);
  return {reversed.rbegin(), reversed.rend()};
}

uint32_t Variables::addNode() {
  graph.code.nodes.emplace_back();
  return graph.code.nodes.size() - 1;
}

uint32_t Variables::contentsAt(Id pointer, const Instruction &reader, Id block) {
  uint32_t node = addNode();
  lookBack(node, pathOf(pointer), block, &reader);
  while (!pending.empty()) {
    auto [path, earlier] = std::move(pending.back());
    pending.pop_back();
    lookBack(atEndOfBlock.at({path, earlier}), path, earlier, &blockAt(index, earlier).back());
  }
  return node;
}

void Variables::lookBack(uint32_t node, const Path &path, Id block, const Instruction *end) {
  Id variable = path.front(), function = graph.functionOf.at(block);
  bool isGlobal = graph.storageOf(variable) != Storage::Function;
  auto use = [&](uint32_t other, plan::Coverage::Point point = {}) {
    graph.code.nodes[node].uses.push_back({other, point});
  };
  const std::vector<Write> &all = writes[variable];
  const Instruction *begin = &index[block];
  bool isOverwritten = false;
  for (auto write = std::ranges::lower_bound(all, end, {}, &Write::instruction);
       !isOverwritten && write != all.begin() && std::prev(write)->block == block;) {
    --write;
    size_t depth = std::min(path.size(), write->path.size());
    if (!std::equal(path.begin(), path.begin() + depth, write->path.begin(),
                    [](uint64_t a, uint64_t b) { return a == b || a == kAny || b == kAny; }))
      continue;
    useWrite(node, *write);
    isOverwritten = write->instruction->opcode() == Op::OpStore && write->path.size() == depth &&
                    std::ranges::count(write->path, kAny) == 0 &&
                    std::equal(path.begin(), path.begin() + depth, write->path.begin());
    begin = isOverwritten ? write->instruction : begin;
  }
  if (isGlobal && std::ranges::any_of(calls[block], [&](const Instruction *call) {
        return call > begin && call < end;
      }))
    use(storesOutside(variable, function));
  if (isOverwritten)
    return;
  for (Id earlier : graph.predecessors[block]) {
    auto [known, isNew] = atEndOfBlock.try_emplace({path, earlier});
    if (isNew) {
      known->second = addNode();
      pending.push_back(known->first);
    }
    use(known->second, graph.points.ofEdge(earlier, block));
  }
  // The node of a parameter uses what its arguments hold.
  if (graph.predecessors[block].empty())
    use(isGlobal && graph.callers.contains(function) ? storesOutside(variable, 0)
                                                     : graph.numberOf(index[variable]));
}

uint32_t Variables::storesOutside(Id variable, Id function) {
  auto [known, isNew] = summaries.try_emplace({variable, function});
  if (!isNew)
    return known->second;
  uint32_t node = known->second = addNode();
  graph.code.nodes[node].uses.push_back({graph.numberOf(index[variable])});
  for (const Write &write : writes[variable])
    if (graph.functionOf.at(write.block) != function)
      useWrite(node, write);
  return node;
}

void Variables::useWrite(uint32_t node, const Write &write) {
  const Instruction &instruction = *write.instruction;
  graph.code.nodes[node].uses.push_back({graph.numberOf(instruction)});
  if (instruction.opcode() != Op::OpFunctionCall)
    return;
  size_t operand = 1;
  for (const Instruction &parameter : graph.shader.functions.at(instruction.operand(0)))
    if (parameter.opcode() == Op::OpFunctionParameter &&
        index.rootOf(instruction.operand(operand++)) == write.path.front()) {
      uint32_t stores = storesOutside(parameter.result, 0);
      graph.code.nodes[node].uses.push_back({stores, graph.points.ofBlock(write.block)});
    }
}

} // namespace spvrt::changes
