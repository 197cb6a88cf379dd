#include "model/view/Entry.h"

#include "model/view/Layout.h"

#include <algorithm>

namespace spvrt::model {
namespace {

void sortOut(std::vector<Id> &ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

} // namespace

Entry::Entry(const Module &module, const Instruction &declaration)
    : module(module), declaration(declaration), model(Model(declaration.operand(0))),
      name(declaration.string(2)) {
  for (const Instruction &instruction : module.globals()) {
    Op op = instruction.opcode();
    if ((op == Op::OpExecutionMode || op == Op::OpExecutionModeId) &&
        instruction.operand(0) == function())
      modes.push_back(&instruction);
    else if (instruction.spec->role == binary::Role::Constant &&
             module.decoration(instruction.result, Decoration::BuiltIn) ==
                 static_cast<uint32_t>(spv::BuiltIn::WorkgroupSize))
      sizeConstant = &instruction;
  }

  for (std::vector<Id> pending{function()}; !pending.empty();) {
    const Instruction *first = &module[pending.back()], *last = first;
    pending.pop_back();
    if (functions.contains(first->result))
      continue;
    for (; last->opcode() != Op::OpFunctionEnd; ++last)
      for (size_t operand = 0; operand < last->operands.size(); ++operand) {
        if (!last->operands[operand].isId())
          continue;
        const Instruction &used = module[last->operand(operand)];
        if (used.opcode() == Op::OpFunction && !module.isRemark(*last))
          pending.push_back(used.result);
        else if (used.has(Trait::Variable) && module.storage(used.result) != StorageClass::Function)
          variables.push_back(used.result);
      }
    functions[first->result] = {first, last + 1};
  }
  sortOut(variables);
}

std::vector<Id> Entry::interface() const {
  std::vector<Id> listed;
  for (size_t operand = 3; operand < declaration.operands.size(); ++operand)
    listed.push_back(declaration.operand(operand));
  sortOut(listed);
  return listed;
}

std::optional<std::vector<uint32_t>> Entry::mode(spv::ExecutionMode which) const {
  for (const Instruction *instruction : modes) {
    if (spv::ExecutionMode(instruction->operand(1)) != which)
      continue;
    std::vector<uint32_t> operands(instruction->words.begin() + 3, instruction->words.end());
    if (instruction->opcode() == Op::OpExecutionModeId)
      for (uint32_t &operand : operands) {
        if (module.value(operand).empty())
          throw Unsupported("an operand of an execution mode cannot be worked out");
        operand = static_cast<uint32_t>(module.value(operand)[0]);
      }
    return operands;
  }
  return std::nullopt;
}

uint32_t Entry::modeOr(spv::ExecutionMode which, uint32_t absent) const {
  std::optional<std::vector<uint32_t>> operands = mode(which);
  return operands ? operands->front() : absent;
}

std::vector<Id> Entry::workgroupSizeIds() const {
  if (sizeConstant && sizeConstant->has(Trait::Replicates))
    return std::vector<Id>(3, sizeConstant->operand(0));
  if (sizeConstant &&
      (sizeConstant->opcode() == Op::OpSpecConstantOp || sizeConstant->operands.size() != 3))
    return {};
  if (sizeConstant)
    return {sizeConstant->operand(0), sizeConstant->operand(1), sizeConstant->operand(2)};
  for (const Instruction *instruction : modes)
    if (spv::ExecutionMode(instruction->operand(1)) == spv::ExecutionMode::LocalSizeId)
      return {instruction->operand(2), instruction->operand(3), instruction->operand(4)};
  return {};
}

std::array<uint32_t, 3> Entry::workgroupSize() const {
  std::vector<uint32_t> size =
      mode(spv::ExecutionMode::LocalSizeId)
          .value_or(mode(spv::ExecutionMode::LocalSize).value_or(std::vector<uint32_t>{1, 1, 1}));
  if (sizeConstant)
    if (std::span<const uint64_t> value = module.value(sizeConstant->result); value.size() == 3)
      size.assign(value.begin(), value.end());
  if (!size[0] || !size[1] || !size[2])
    throw Unsupported("the workgroup size is 0");
  return {size[0], size[1], size[2]};
}

uint64_t Entry::sharedBytes() const {
  uint64_t plain = 0, blocks = 0; // Blocks overlay each other.
  for (Id variable : variables) {
    if (module.storage(variable) != StorageClass::Workgroup)
      continue;
    Id type = module.contents(variable);
    if (module.decoration(type, Decoration::Block))
      blocks = std::max(blocks, packedSize(module, type));
    else
      plain += packedSize(module, type);
  }
  return plain + blocks;
}

} // namespace spvrt::model
