#include "model/view/Slice.h"

namespace spvrt::model {
namespace {

/// The Function or Private variable that an instruction stores to, or else 0.
Id findStoredLocal(const Module &module, const Instruction &instruction) {
  if (instruction.opcode() != Op::OpStore)
    return 0;
  Id root = module.rootOf(instruction.operand(0));
  bool isLocal =
      module[root].has(Trait::Variable) && (module.storage(root) == StorageClass::Function ||
                                            module.storage(root) == StorageClass::Private);
  return isLocal ? root : 0;
}

/// Whether it is a branch, or has an effect. What only declares an id has none.
bool isRoot(const Module &module, const Instruction &instruction) {
  bool declares = instruction.has(Trait::Variable) || instruction.opcode() == Op::OpFunction ||
                  instruction.opcode() == Op::OpFunctionParameter;
  return instruction.spec->role == binary::Role::Terminator ||
         (instruction.meaning().effect >= binary::Effect::Writes && !declares &&
          !module.isRemark(instruction));
}

} // namespace

std::vector<bool> findSlice(const Entry &entry) {
  const Module &module = entry.module;
  std::vector<const Instruction *> pending = entry.modes;
  // What an id depends on besides its operands: the stores of a variable, and the arguments of a
  // parameter.
  std::multimap<Id, const Instruction *> sources;
  for (const auto &[function, body] : entry.functions)
    for (const Instruction &instruction : body) {
      if (instruction.opcode() == Op::OpFunctionCall) {
        std::span<const Instruction> callee = entry.functions.at(instruction.operand(0));
        size_t argument = 1;
        for (const Instruction &each : callee)
          if (each.opcode() == Op::OpFunctionParameter)
            sources.emplace(each.result, &module[instruction.operand(argument++)]);
          else if (each.opcode() == Op::OpLabel)
            break;
      } else if (Id local = findStoredLocal(module, instruction)) {
        sources.emplace(local, &instruction);
      } else if (isRoot(module, instruction)) {
        pending.push_back(&instruction);
      }
    }
  for (const Instruction &instruction : module.globals())
    if (instruction.spec->role == binary::Role::Annotation)
      for (size_t index = 1; index < instruction.operands.size(); ++index)
        if (instruction.operands[index].isId())
          pending.push_back(&module[instruction.operand(index)]);
  if (entry.sizeConstant)
    pending.push_back(entry.sizeConstant);

  std::vector<bool> isInSlice(module.module().bound());
  while (!pending.empty()) {
    const Instruction &instruction = *pending.back();
    pending.pop_back();
    if (instruction.result != 0 && isInSlice[instruction.result])
      continue;
    isInSlice[instruction.result] = true;
    if (instruction.type != 0)
      pending.push_back(&module[instruction.type]);
    for (size_t index = 0; index < instruction.operands.size(); ++index)
      if (instruction.operands[index].isId())
        pending.push_back(&module[instruction.operand(index)]);
    for (auto [at, end] = sources.equal_range(instruction.result); at != end; ++at)
      pending.push_back(at->second);
  }
  return isInSlice;
}

} // namespace spvrt::model
