#include "run/harness/Reachable.h"

#include <algorithm>

namespace spvrt::harness {

std::optional<uint64_t> foldedValue(const Module &module, Id id, Folding folding) {
  Op op = module[id].opcode();
  bool isLiteral = op == Op::OpConstant || op == Op::OpConstantTrue || op == Op::OpConstantFalse;
  bool folds = folding == Folding::Specialized || (folding == Folding::Literals && isLiteral);
  return folds && module.value(id).size() == 1 ? std::optional(module.value(id)[0]) : std::nullopt;
}

std::set<Id> successorsOf(const Module &module, const Instruction &terminator, Folding folding) {
  Op op = terminator.opcode();
  if (op == Op::OpBranch)
    return {terminator.operand(0)};
  if (op != Op::OpBranchConditional && op != Op::OpSwitch)
    return {};
  std::optional<uint64_t> choice = foldedValue(module, terminator.operand(0), folding);
  if (op == Op::OpBranchConditional)
    return {terminator.operand(choice == 0 ? 2 : 1),
            terminator.operand(choice.value_or(0) != 0 ? 1 : 2)};
  std::set<Id> targets{terminator.operand(1)};
  uint64_t mask = module.scalar(module[terminator.operand(0)].type).mask();
  for (size_t operand = 2; operand < terminator.operands.size(); operand += 2)
    if (!choice)
      targets.insert(terminator.operand(operand + 1));
    else if (((terminator.number(operand) ^ *choice) & mask) == 0)
      return {terminator.operand(operand + 1)};
  return targets;
}

std::span<const Instruction> blockAt(const Module &module, Id label) {
  const Instruction *last = &module[label];
  while (last->spec->role != binary::Role::Terminator)
    ++last;
  return {&module[label], last + 1};
}

std::set<Id> findReachable(const AnalyzedShader &shader, Folding folding) {
  const Module &module = shader.module;
  std::set<Id> reached;
  std::vector<Id> pending;
  auto enter = [&](Id function) {
    std::span<const Instruction> body = shader.functions.at(function);
    if (auto label = std::ranges::find(body, Op::OpLabel, &Instruction::opcode);
        label != body.end())
      pending.push_back(label->result);
  };
  for (enter(shader.function()); !pending.empty();) {
    Id label = pending.back();
    pending.pop_back();
    if (!reached.insert(label).second)
      continue;
    std::span<const Instruction> block = blockAt(module, label);
    std::ranges::copy(successorsOf(module, block.back(), folding), std::back_inserter(pending));
    for (const Instruction &instruction : block)
      for (const binary::Operand &operand : instruction.operands)
        if (Id id = instruction.words[operand.offset];
            operand.isId() && shader.functions.contains(id) && !module.isRemark(instruction))
          enter(id);
  }
  return reached;
}

} // namespace spvrt::harness
