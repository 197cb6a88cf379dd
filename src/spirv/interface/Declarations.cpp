#include "spirv/interface/Declarations.h"

#include "support/Format.h"

#include <algorithm>
#include <array>

namespace spvrt::interface {

bool overlaps(const Path &left, const Path &right) {
  for (size_t i = 0; i < std::min(left.size(), right.size()); ++i)
    if (left[i] != right[i] && left[i] != kAnyIndex && right[i] != kAnyIndex)
      return false;
  return true;
}

bool covers(const Path &outer, const Path &inner) {
  return outer.size() <= inner.size() && std::ranges::count(outer, kAnyIndex) == 0 &&
         std::equal(outer.begin(), outer.end(), inner.begin());
}

Path joined(Path outer, const Path &inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

Path withoutFirst(const Path &path, size_t count) {
  return {path.begin() + std::min(count, path.size()), path.end()};
}

Path operandsFrom(const Instruction &inst, size_t first) {
  Path operands;
  for (size_t i = first; i < inst.operands.size(); ++i)
    operands.push_back(inst.operand(i));
  return operands;
}

std::string enumerantName(std::string_view kind, uint32_t value) {
  const binary::Enumerant *found = binary::operandKind(kind).find(value);
  return found ? std::string(found->name) : std::to_string(value);
}

bool nameContains(const Instruction &inst, std::string_view part) {
  return (inst.extended ? inst.extended : inst.spec)->name.find(part) != std::string_view::npos;
}

Declarations::Declarations(const binary::Module &module) : module(module) {
  auto add = [&](const Instruction &inst, uint32_t member, size_t kindAt) {
    decorated[{inst.operand(0), member}].push_back(
        {Decoration(inst.operand(kindAt)), inst.words.subspan(inst.operands[kindAt].offset + 1)});
  };
  auto addGroup = [&](Id group, Id target, uint32_t member) {
    std::vector<Decorated> copied = decorated[{group, kNoMember}];
    for (const Decorated &entry : copied)
      decorated[{target, member}].push_back(entry);
  };
  for (const Instruction &inst : module.instructions()) {
    Op op = inst.opcode();
    if (op == Op::OpName)
      names[{inst.operand(0), kNoMember}] = inst.string(1);
    else if (op == Op::OpMemberName)
      names[{inst.operand(0), inst.operand(1)}] = inst.string(2);
    else if (op == Op::OpDecorate)
      add(inst, kNoMember, 1);
    else if (op == Op::OpMemberDecorate)
      add(inst, inst.operand(1), 2);
    else if (op == Op::OpGroupDecorate)
      for (Id target : operandsFrom(inst, 1))
        addGroup(inst.operand(0), target, kNoMember);
    else if (op == Op::OpGroupMemberDecorate)
      for (size_t i = 1; i + 1 < inst.operands.size(); i += 2)
        addGroup(inst.operand(0), inst.operand(i), inst.operand(i + 1));
  }
}

std::span<const Declarations::Decorated> Declarations::decorations(Id id, uint32_t member) const {
  auto found = decorated.find({id, member});
  return found == decorated.end() ? std::span<const Decorated>() : found->second;
}

std::optional<uint32_t> Declarations::decoration(Id id, Decoration kind, uint32_t member) const {
  for (const Decorated &entry : decorations(id, member))
    if (entry.kind == kind)
      return entry.arguments.empty() ? 0 : entry.arguments[0];
  return std::nullopt;
}

std::string Declarations::quotedName(Id id, uint32_t member) const {
  auto found = names.find({id, member});
  if (found == names.end() || found->second.empty())
    return "";
  std::string name(found->second);
  std::ranges::replace_if(name, [](unsigned char letter) { return letter < ' '; }, ' ');
  return formatted("'{}' ", name);
}

std::optional<uint64_t> Declarations::literal(Id id) const {
  const Instruction &inst = (*this)[id];
  switch (inst.opcode()) {
  case Op::OpConstant:
  case Op::OpSpecConstant:
    return inst.number(0);
  case Op::OpConstantTrue:
  case Op::OpSpecConstantTrue:
    return 1;
  case Op::OpConstantFalse:
  case Op::OpSpecConstantFalse:
  case Op::OpConstantNull:
    return 0;
  default:
    return std::nullopt;
  }
}

bool Declarations::isPointer(Id type) const {
  return type != 0 && nameContains((*this)[type], "Pointer");
}

bool Declarations::isHandle(Id type) const {
  auto isNamed = [&](std::string_view part) { return nameContains((*this)[type], part); };
  return type != 0 &&
         std::ranges::any_of(std::array{"Image", "Sampler", "Acceleration", "TensorARM"}, isNamed);
}

bool Declarations::isArray(Id type) const {
  return (*this)[type].opcode() == Op::OpTypeArray ||
         (*this)[type].opcode() == Op::OpTypeRuntimeArray;
}

uint32_t Declarations::partCount(Id type) const {
  const Instruction &inst = (*this)[type];
  switch (inst.opcode()) {
  case Op::OpTypeStruct:
    return inst.operands.size();
  case Op::OpTypeVector:
  case Op::OpTypeMatrix:
    return inst.operand(1);
  case Op::OpTypeArray:
    return std::clamp<uint64_t>(literal(inst.operand(1)).value_or(kUnbounded), 1, kUnbounded);
  case Op::OpTypeRuntimeArray:
    return kUnbounded;
  default:
    return 0;
  }
}

Id Declarations::partType(Id type, uint32_t index) const {
  const Instruction &inst = (*this)[type];
  return inst.operand(inst.opcode() == Op::OpTypeStruct ? index : 0);
}

Id Declarations::scalarOf(Id type) const {
  while ((*this)[type].opcode() != Op::OpTypeStruct && partCount(type) != 0)
    type = partType(type, 0);
  return type;
}

std::string Declarations::scalarName(Id type) const {
  const Instruction &inst = (*this)[type];
  if (inst.opcode() == Op::OpTypeInt)
    return formatted("{}int{}", inst.operand(1) ? "" : "u", inst.operand(0));
  if (inst.opcode() != Op::OpTypeFloat)
    return std::string(inst.spec->name.substr(std::string_view("Type").size()));
  if (inst.operands.size() > 1)
    return enumerantName(inst.operands[1].kind->name, inst.operand(1));
  return formatted("float{}", inst.operand(0));
}

bool Declarations::isVariable(Id id) const {
  return (*this)[id].opcode() == Op::OpVariable || (*this)[id].spec->name == "UntypedVariableKHR";
}

StorageClass Declarations::storageOf(Id pointer) const {
  return StorageClass((*this)[(*this)[pointer].type].operand(0));
}

Id Declarations::pointeeOf(Id pointer) const {
  const Instruction &inst = (*this)[pointer];
  if ((*this)[inst.type].opcode() == Op::OpTypePointer)
    return (*this)[inst.type].operand(1);
  return isVariable(pointer) && inst.operands.size() > 1 ? inst.operand(1) : 0;
}

} // namespace spvrt::interface
