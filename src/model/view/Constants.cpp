// The values of a module's constants under a specialization.

#include "model/scalar/Meaning.h"
#include "model/view/Module.h"

#include <algorithm>

namespace spvrt::model {

std::vector<uint64_t> Module::evaluate(const Instruction &instruction) const {
  if (auto id = decoration(instruction.result, Decoration::SpecId))
    if (auto found = given.find(*id); found != given.end())
      return {found->second};
  std::vector<uint64_t> parts;
  bool isVector = (*this)[instruction.type].opcode() == Op::OpTypeVector;
  if (instruction.has(Trait::Replicates) && isVector && !value(instruction.operand(0)).empty())
    parts.assign(length(instruction.type), value(instruction.operand(0))[0]);
  switch (instruction.opcode()) {
  case Op::OpConstant:
  case Op::OpSpecConstant:
    return {instruction.number(0) & scalar(instruction.type).mask()};
  case Op::OpConstantTrue:
  case Op::OpSpecConstantTrue:
    return {1};
  case Op::OpConstantFalse:
  case Op::OpSpecConstantFalse:
    return {0};
  case Op::OpConstantNull:
    parts.resize(isVector ? length(instruction.type) : scalar(instruction.type).bits != 0);
    return parts;
  case Op::OpConstantComposite:
  case Op::OpSpecConstantComposite:
    for (size_t index = 0; index < instruction.operands.size(); ++index) {
      Id part = instruction.operand(index);
      if (!scalar((*this)[part].type).bits || value(part).empty())
        return {};
      parts.push_back(value(part).front());
    }
    return parts;
  case Op::OpSpecConstantOp:
    return evaluateOperation(instruction);
  default:
    return parts;
  }
}

std::vector<uint64_t> Module::evaluateOperation(const Instruction &instruction) const {
  auto op = Op(instruction.operand(0));
  std::vector<std::span<const uint64_t>> operands;
  std::vector<uint32_t> literals;
  size_t count = 0;
  for (size_t index = 1; index < instruction.operands.size(); ++index) {
    if (!instruction.operands[index].isId()) {
      literals.push_back(instruction.operand(index));
      continue;
    }
    if (operands.emplace_back(value(instruction.operand(index))).empty())
      return {};
    count = std::max(count, operands.back().size());
  }
  auto part = [&](size_t operand, size_t index) {
    return operands[operand][std::min(index, operands[operand].size() - 1)];
  };
  auto widthOf = [&](Id type) -> uint8_t {
    Id own = component(withoutArrays(type));
    return (*this)[own].opcode() == Op::OpTypeBool ? 1 : scalar(own).bits;
  };

  std::vector<uint64_t> result;
  if (op == Op::OpCompositeExtract || op == Op::OpVectorShuffle) {
    for (size_t index : literals)
      result.push_back(index < operands[0].size()
                           ? part(0, index)
                           : part(operands.size() - 1, index - operands[0].size()));
    return result;
  }
  if (op == Op::OpSelect && widthOf(instruction.type) == 0) // Of structs.
    for (size_t index = 0; index < count; ++index)
      result.push_back(part(part(0, index) ? 1 : 2, index));
  if (op == Op::OpCompositeInsert) {
    for (size_t index = 0; index < count; ++index)
      result.push_back(index == literals.at(0) ? part(0, 0) : part(1, index));
    return result;
  }
  for (size_t index = 0; index < count && widthOf(instruction.type) != 0; ++index) {
    scalar::Folder folder;
    std::vector<scalar::Value> lane;
    lane.reserve(operands.size());
    for (size_t operand = 0; operand < operands.size(); ++operand)
      lane.push_back(folder.constant(widthOf((*this)[instruction.operand(operand + 1)].type),
                                     part(operand, index)));
    std::optional<scalar::Value> made =
        scalar::buildComponent(folder, op, widthOf(instruction.type), lane);
    if (!made)
      return {};
    result.push_back(folder.bitsOf(*made));
  }
  return result;
}

} // namespace spvrt::model
