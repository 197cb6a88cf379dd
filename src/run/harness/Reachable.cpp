#include "run/harness/Reachable.h"

#include <algorithm>

namespace spvrt::harness {

std::optional<uint64_t> foldedValue(const Index &index, Id id, Folding folding) {
  Op op = index[id].opcode();
  bool isLiteral = op == Op::OpConstant || op == Op::OpConstantTrue || op == Op::OpConstantFalse;
  bool folds = folding == Folding::Specialized || (folding == Folding::Literals && isLiteral);
  return folds && index.value(id).size() == 1 ? std::optional(index.value(id)[0]) : std::nullopt;
}

std::set<Id> successorsOf(const Index &index, const Instruction &terminator, Folding folding) {
  Op op = terminator.opcode();
  if (op == Op::OpBranch)
    return {terminator.operand(0)};
  if (op != Op::OpBranchConditional && op != Op::OpSwitch)
    return {};
  std::optional<uint64_t> choice = foldedValue(index, terminator.operand(0), folding);
  if (op == Op::OpBranchConditional)
    return {terminator.operand(choice == 0 ? 2 : 1),
            terminator.operand(choice.value_or(0) != 0 ? 1 : 2)};
  std::set<Id> targets{terminator.operand(1)};
  uint64_t mask = index.scalar(index[terminator.operand(0)].type).mask();
  for (size_t operand = 2; operand < terminator.operands.size(); operand += 2)
    if (!choice)
      targets.insert(terminator.operand(operand + 1));
    else if (((terminator.number(operand) ^ *choice) & mask) == 0)
      return {terminator.operand(operand + 1)};
  return targets;
}

std::span<const Instruction> blockAt(const Index &index, Id label) {
  const Instruction *last = &index[label];
  while (last->spec->role != binary::Role::Terminator)
    ++last;
  return {&index[label], last + 1};
}

std::set<Id> findReachable(const Shader &shader, Folding folding) {
  const Index &index = shader.index;
  std::set<Id> reached;
  std::vector<Id> pending;
  auto enter = [&](Id function) {
    std::span<const Instruction> body = shader.functions.at(function);
    if (auto label = std::ranges::find(body, Op::OpLabel, &Instruction::opcode);
        label != body.end())
      pending.push_back(label->result);
  };
  for (enter(shader.entryPoint->operand(1)); !pending.empty();) {
    Id label = pending.back();
    pending.pop_back();
    if (!reached.insert(label).second)
      continue;
    std::span<const Instruction> block = blockAt(index, label);
    std::ranges::copy(successorsOf(index, block.back(), folding), std::back_inserter(pending));
    for (const Instruction &instruction : block)
      for (const binary::Operand &operand : instruction.operands)
        if (Id id = instruction.words[operand.offset];
            operand.isId() && shader.functions.contains(id) && !index.isRemark(instruction))
          enter(id);
  }
  return reached;
}

} // namespace spvrt::harness
