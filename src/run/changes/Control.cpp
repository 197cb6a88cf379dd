#include "run/changes/Control.h"

#include "run/harness/Reachable.h"

#include <algorithm>

namespace spvrt::changes {
namespace {

using namespace harness;
using Storage = spv::StorageClass;

/// Whether a value is read from a buffer, an image or a stage's input, and so can be searched.
bool isInput(const Graph &graph, const Instruction &instruction) {
  if (instruction.opcode() != Op::OpLoad && instruction.opcode() != Op::OpArrayLength)
    return false;
  std::optional<Storage> storage = graph.storageOf(instruction.operand(0));
  return storage != Storage::Function && storage != Storage::Private &&
         storage != Storage::Workgroup &&
         !graph.index.decoration(graph.index.rootOf(instruction.operand(0)),
                                 spv::Decoration::BuiltIn);
}

std::vector<bool> findReadersOfInputs(const Graph &graph) {
  std::vector<uint32_t> inputs;
  for (const Instruction &instruction : graph.index.instructions())
    if (isInput(graph, instruction))
      inputs.push_back(graph.numberOf(instruction));
  // The graph does not lead from the arguments of a pure function to its parameters.
  plan::ChangedCode users = graph.code.reversed();
  for (auto [block, function] : graph.functionOf)
    for (const Instruction &call : blockAt(graph.index, block))
      if (call.opcode() == Op::OpFunctionCall)
        for (const Instruction &parameter : graph.shader.functions.at(call.operand(0)))
          if (parameter.opcode() == Op::OpFunctionParameter)
            users.nodes[graph.numberOf(call)].uses.push_back({graph.numberOf(parameter)});
  return users.slice(std::move(inputs), nullptr);
}

} // namespace

Control::Control(const Graph &graph) : graph(graph) {
  const Module &index = graph.index;
  std::vector<bool> readsInput = findReadersOfInputs(graph);
  for (const auto &[header, loop] : graph.points.loops) {
    std::set<Id> body;
    bool repeats = false, isOpen = false;
    for (std::vector<Id> pending{header}; !pending.empty() && graph.functionOf.contains(header);) {
      Id block = pending.back();
      pending.pop_back();
      if (block == loop.merge || !body.insert(block).second)
        continue;
      const Instruction &branch = blockAt(index, block).back();
      std::set<Id> targets = successorsOf(index, branch, Folding::Literals);
      repeats |= targets.contains(header);
      isOpen |= targets.contains(loop.merge) && readsInput[graph.numberOf(branch)];
      pending.insert(pending.end(), targets.begin(), targets.end());
    }
    for (Id block : repeats &&isOpen ? body : std::set<Id>())
      openLoops[block].insert(header);
  }

  // All functions end in node 0.
  for (auto [block, function] : graph.functionOf)
    numbers.emplace(block, numbers.size() + 1);
  cfg::EdgeList backwards;
  for (auto [block, number] : numbers) {
    const Instruction &branch = blockAt(index, block).back();
    std::set<Id> targets = successorsOf(index, branch, Folding::Literals);
    if (targets.empty() && branch.opcode() != Op::OpUnreachable)
      backwards.emplace_back(0, number);
    for (Id target : targets)
      backwards.emplace_back(numbers.at(target), number);
  }
  postDominators = cfg::dominators({numbers.size() + 1, backwards});
}

std::set<Id> Control::openLoopsAround(Id block) {
  Id function = graph.functionOf.at(block);
  auto [outer, isNew] = loopsAroundCalls.try_emplace(function);
  if (isNew && graph.callers.contains(function)) {
    outer->second = openLoopsAround(graph.callers.at(function).front());
    for (Id caller : graph.callers.at(function))
      std::erase_if(outer->second,
                    [own = openLoopsAround(caller)](Id header) { return !own.contains(header); });
  }
  std::set<Id> loops = openLoops[block];
  loops.insert(outer->second.begin(), outer->second.end());
  return loops;
}

std::vector<Id> Control::controllersOf(Id block) {
  auto [known, isNew] = controllers.try_emplace(block);
  std::set<Id> seen{block};
  // They lie at the edge of the blocks from which every path comes to this one.
  for (std::vector<Id> pending(isNew, block); !pending.empty();) {
    auto earlier = graph.predecessors.find(pending.back());
    pending.pop_back();
    for (Id other : earlier == graph.predecessors.end() ? std::vector<Id>() : earlier->second)
      if (seen.insert(other).second)
        (postDominators.has(numbers.at(block)) &&
                 postDominators.contains(numbers.at(block), numbers.at(other))
             ? pending
             : known->second)
            .push_back(other);
  }
  return known->second;
}

} // namespace spvrt::changes
