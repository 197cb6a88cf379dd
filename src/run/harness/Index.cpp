#include "run/harness/Index.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

binary::Module parse(WordSpan words) {
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module)
    throw Unrunnable(module.error().message);
  return std::move(*module);
}

/// An integer or boolean operation on operands of the type `type`.
std::optional<uint64_t> fold(Op op, Scalar type, uint64_t a, uint64_t b, uint64_t c) {
  int64_t sa = type.toSigned(a), sb = type.toSigned(b);
  bool divisible = b != 0 && (sb != -1 || sa != INT64_MIN);
  // clang-format off
  switch (op) {
  case Op::OpUConvert: return a;
  case Op::OpSConvert: return sa;
  case Op::OpSNegate: return -a;
  case Op::OpNot: return ~a;
  case Op::OpIAdd: return a + b;
  case Op::OpISub: return a - b;
  case Op::OpIMul: return a * b;
  case Op::OpUDiv: return b ? a / b : 0;
  case Op::OpUMod: return b ? a % b : 0;
  case Op::OpSDiv: return divisible ? sa / sb : 0;
  case Op::OpSRem: return divisible ? sa % sb : 0;
  case Op::OpSMod: return divisible && sa % sb ? sa % sb + ((sa < 0) != (sb < 0) ? sb : 0) : 0;
  case Op::OpShiftLeftLogical: return a << b % 64;
  case Op::OpShiftRightLogical: return a >> b % 64;
  case Op::OpShiftRightArithmetic: return sa >> b % 64;
  case Op::OpBitwiseOr: case Op::OpLogicalOr: return a | b;
  case Op::OpBitwiseAnd: case Op::OpLogicalAnd: return a & b;
  case Op::OpBitwiseXor: return a ^ b;
  case Op::OpLogicalNot: return !a;
  case Op::OpIEqual: case Op::OpLogicalEqual: return a == b;
  case Op::OpINotEqual: case Op::OpLogicalNotEqual: return a != b;
  case Op::OpULessThan: return a < b;
  case Op::OpULessThanEqual: return a <= b;
  case Op::OpUGreaterThan: return a > b;
  case Op::OpUGreaterThanEqual: return a >= b;
  case Op::OpSLessThan: return sa < sb;
  case Op::OpSLessThanEqual: return sa <= sb;
  case Op::OpSGreaterThan: return sa > sb;
  case Op::OpSGreaterThanEqual: return sa >= sb;
  case Op::OpSelect: return a ? b : c;
  default: return std::nullopt;
  }
  // clang-format on
}

} // namespace

Index::Index(WordSpan words, const Specializations &specializations) : parsed(parse(words)) {
  for (const Instruction &instruction : parsed.instructions()) {
    if (instruction.opcode() == Op::OpFunction)
      break;
    if (instruction.opcode() == Op::OpName)
      names[{instruction.operand(0), kWhole}] = instruction.string(1);
    else if (instruction.opcode() == Op::OpMemberName)
      names[{instruction.operand(0), instruction.operand(1)}] = instruction.string(2);
    else if (instruction.spec->role == binary::Role::Annotation)
      addAnnotation(instruction);
    else if (instruction.spec->role == binary::Role::Constant && instruction.result)
      values[instruction.result] = evaluate(instruction, specializations);
  }
}

void Index::addAnnotation(const Instruction &instruction) {
  size_t count = instruction.operands.size();
  auto parameter = [&](size_t index) { return index < count ? instruction.operand(index) : 0; };
  auto applyGroup = [&](Key target) {
    const auto &group = decorations[{parameter(0), kWhole}];
    decorations[target].insert(group.begin(), group.end());
  };
  switch (instruction.opcode()) {
  case Op::OpDecorate:
    decorations[{parameter(0), kWhole}][parameter(1)] = parameter(2);
    break;
  case Op::OpMemberDecorate:
    decorations[{parameter(0), parameter(1)}][parameter(2)] = parameter(3);
    break;
  case Op::OpGroupDecorate:
    for (size_t index = 1; index < count; ++index)
      applyGroup({parameter(index), kWhole});
    break;
  case Op::OpGroupMemberDecorate:
    for (size_t index = 1; index < count; index += 2)
      applyGroup({parameter(index), parameter(index + 1)});
    break;
  default:
    break;
  }
}

std::vector<uint64_t> Index::evaluate(const Instruction &instruction,
                                      const Specializations &specializations) const {
  if (auto id = decoration(instruction.result, spv::Decoration::SpecId))
    if (auto given = specializations.find(*id); given != specializations.end())
      return {given->second};
  std::vector<uint64_t> parts;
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
    parts.resize((*this)[instruction.type].opcode() == Op::OpTypeVector
                     ? length(instruction.type)
                     : scalar(instruction.type).bits != 0);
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
    return {};
  }
}

std::vector<uint64_t> Index::evaluateOperation(const Instruction &instruction) const {
  auto op = Op(instruction.operand(0));
  std::vector<std::span<const uint64_t>> operands;
  std::vector<uint32_t> literals;
  size_t width = 0;
  for (size_t index = 1; index < instruction.operands.size(); ++index) {
    if (!instruction.operands[index].isId()) {
      literals.push_back(instruction.operand(index));
      continue;
    }
    if (operands.emplace_back(value(instruction.operand(index))).empty())
      return {};
    width = std::max(width, operands.back().size());
  }
  auto part = [&](size_t operand, size_t index) {
    std::span<const uint64_t> parts = operands[std::min(operand, operands.size() - 1)];
    return parts[std::min(index, parts.size() - 1)];
  };
  auto scalarOf = [&](Id type) { return scalar(scalar(type).bits ? type : element(type)); };

  std::vector<uint64_t> result;
  if (op == Op::OpCompositeExtract || op == Op::OpVectorShuffle) {
    for (size_t index : literals)
      result.push_back(index < operands[0].size() ? part(0, index)
                                                  : part(1, index - operands[0].size()));
    return result;
  }
  for (size_t index = 0; index < width; ++index) {
    if (op == Op::OpCompositeInsert) {
      result.push_back(index == literals.at(0) ? part(0, 0) : part(1, index));
      continue;
    }
    if (op == Op::OpSelect && (*this)[instruction.type].opcode() == Op::OpTypeStruct)
      return {};
    auto folded = fold(op, scalarOf((*this)[instruction.operand(1)].type), part(0, index),
                       part(1, index), part(2, index));
    if (!folded)
      return {};
    result.push_back(*folded & scalarOf(instruction.type).mask());
  }
  return result;
}

bool Index::hasCapability(spv::Capability capability) const {
  for (const Instruction &instruction : parsed.instructions()) {
    if (instruction.opcode() != Op::OpCapability)
      break;
    if (instruction.operand(0) == word(capability))
      return true;
  }
  return false;
}

std::string Index::name(Id id, uint32_t member) const {
  auto found = names.find({id, member});
  return found == names.end() ? "" : std::string(found->second);
}

std::optional<uint32_t> Index::decoration(Id id, spv::Decoration which, uint32_t member) const {
  if (auto all = decorations.find({id, member}); all != decorations.end())
    if (auto found = all->second.find(word(which)); found != all->second.end())
      return found->second;
  return std::nullopt;
}

Scalar Index::scalar(Id type) const {
  const Instruction &definition = (*this)[type];
  if (definition.opcode() == Op::OpTypeBool)
    return plan::kUint32;
  if (definition.opcode() != Op::OpTypeInt && definition.opcode() != Op::OpTypeFloat)
    return {};
  auto bits = static_cast<uint8_t>(definition.operand(0));
  if (definition.opcode() == Op::OpTypeInt)
    return {definition.operand(1) ? Scalar::Kind::Signed : Scalar::Kind::Unsigned, bits};
  // Floats with an encoding of their own, such as bfloat16, are treated as bits.
  return {definition.operands.size() > 1 ? Scalar::Kind::Unsigned : Scalar::Kind::Float, bits};
}

bool Index::isArray(Id type) const {
  Op op = (*this)[type].opcode();
  return op == Op::OpTypeArray || op == Op::OpTypeRuntimeArray;
}

Id Index::component(Id type) const {
  while ((*this)[type].opcode() == Op::OpTypeVector || (*this)[type].opcode() == Op::OpTypeMatrix)
    type = (*this)[type].operand(0);
  return type;
}

Id Index::rootOf(Id pointer) const {
  auto isStep = [](Op op) {
    return op == Op::OpAccessChain || op == Op::OpInBoundsAccessChain || op == Op::OpCopyObject;
  };
  while (isStep((*this)[pointer].opcode()))
    pointer = (*this)[pointer].operand(0);
  return pointer;
}

bool Index::isAddress(Id type) const {
  return type && (*this)[type].spec->name.find("Pointer") != std::string_view::npos &&
         (*this)[type].operand(0) == word(spv::StorageClass::PhysicalStorageBuffer);
}

Id Index::element(Id type) const {
  const Instruction &definition = (*this)[type];
  if (definition.opcode() == Op::OpTypePointer)
    return definition.operand(1);
  if (definition.operands.empty() || !definition.operands[0].isId())
    throw Unrunnable("no inputs can be made for Op" + std::string(definition.spec->name));
  return definition.operand(0);
}

Id Index::contents(Id variable) const {
  const Instruction &definition = (*this)[variable];
  if (definition.opcode() == Op::OpVariable)
    return element(definition.type);
  if (definition.operands.size() < 2)
    throw Unrunnable("no inputs can be made for a variable without a type");
  return definition.operand(1);
}

uint32_t Index::length(Id type) const {
  const Instruction &definition = (*this)[type];
  if (definition.opcode() == Op::OpTypeRuntimeArray)
    return 0;
  if (definition.opcode() == Op::OpTypeVector || definition.opcode() == Op::OpTypeMatrix)
    return definition.operand(1);
  if (definition.opcode() != Op::OpTypeArray)
    throw Unrunnable("no inputs can be made for Op" + std::string(definition.spec->name));
  std::span<const uint64_t> count = value(definition.operand(1));
  if (count.empty())
    throw Unrunnable("the length of an array cannot be worked out");
  if (count[0] == 0 || count[0] > (1U << 26))
    throw Unrunnable("an array has " + std::to_string(count[0]) + " elements");
  return static_cast<uint32_t>(count[0]);
}

std::span<const uint64_t> Index::value(Id id) const {
  auto found = values.find(id);
  return found == values.end() ? std::span<const uint64_t>() : found->second;
}

uint64_t packedSize(const Index &index, Id type) {
  if (index.scalar(type).bits || index.isAddress(type))
    return index.isAddress(type) ? 8 : index.scalar(type).size();
  if (index[type].opcode() != Op::OpTypeStruct)
    return index.length(type) * packedSize(index, index.element(type));
  uint64_t size = 0;
  for (size_t member = 0; member < index[type].operands.size(); ++member)
    size += packedSize(index, index[type].operand(member));
  return size;
}

} // namespace spvrt::harness
