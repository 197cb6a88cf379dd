#include "model/view/Module.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::model {
namespace {

binary::Module parse(WordSpan words) {
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module)
    throw Unsupported(module.error().message);
  return std::move(*module);
}

std::pair<Id, uint32_t> keyOf(const Module::Decorated &entry) {
  return {entry.target, entry.member};
}

[[noreturn]] void refuse(const Instruction &type) {
  throw Unsupported("no inputs can be made for Op" + std::string(type.spec->name));
}

} // namespace

std::string enumerantName(std::string_view kind, uint32_t value) {
  const binary::Enumerant *found = binary::operandKind(kind).find(value);
  return found ? std::string(found->name) : std::to_string(value);
}

Module::Module(WordSpan words, Specializations specializations)
    : parsed(parse(words)), given(std::move(specializations)), isDecorated(parsed.bound()) {
  globalCount = std::ranges::find(parsed.instructions(), Op::OpFunction, &Instruction::opcode) -
                parsed.instructions().begin();
  for (const Instruction &instruction : globals())
    if (instruction.opcode() == Op::OpName)
      names.push_back({{instruction.operand(0), kWhole}, &instruction});
    else if (instruction.opcode() == Op::OpMemberName)
      names.push_back({{instruction.operand(0), instruction.operand(1)}, &instruction});
    else if (instruction.opcode() == Op::OpEntryPoint)
      entries.push_back(&instruction);
    else if (instruction.opcode() == Op::OpMemoryModel)
      model = spv::MemoryModel(instruction.operand(1));
    else if (instruction.spec->role == binary::Role::Annotation)
      addAnnotation(instruction);
  std::ranges::sort(names);
  std::ranges::sort(decorated, {}, [](const Decorated &entry) {
    return std::pair(keyOf(entry), entry.arguments.data());
  });
  for (const Decorated &entry : decorated)
    isDecorated[entry.target] = true;

  for (const Instruction &instruction : globals())
    if (instruction.spec->role == binary::Role::Constant && instruction.result) {
      std::vector<uint64_t> own = evaluate(instruction);
      values.resize(std::max<size_t>(values.size(), instruction.result + 1));
      values[instruction.result] = {scalars.size(), own.size()};
      scalars.insert(scalars.end(), own.begin(), own.end());
    }
}

void Module::addAnnotation(const Instruction &instruction) {
  Op op = instruction.opcode();
  size_t count = instruction.operands.size();
  if (op == Op::OpDecorationGroup)
    return;
  if (!instruction.has(Trait::GroupsDecorations)) {
    bool isOfMember = instruction.has(Trait::DecoratesMember);
    size_t kind = isOfMember ? 2 : 1;
    return decorated.push_back({instruction.operand(0),
                                isOfMember ? instruction.operand(1) : kWhole,
                                Decoration(instruction.operand(kind)),
                                instruction.words.subspan(instruction.operands[kind].offset + 1)});
  }
  std::vector<Decorated> group;
  std::ranges::copy_if(decorated, std::back_inserter(group), [&](const Decorated &entry) {
    return entry.target == instruction.operand(0);
  });
  bool hasMembers = op == Op::OpGroupMemberDecorate;
  for (size_t index = 1; index < count; index += hasMembers ? 2 : 1)
    for (const Decorated &entry : group)
      decorated.push_back({instruction.operand(index),
                           hasMembers ? instruction.operand(index + 1) : kWhole, entry.kind,
                           entry.arguments});
}

bool Module::hasCapability(spv::Capability capability) const {
  for (const Instruction &instruction : parsed.instructions()) {
    if (instruction.opcode() != Op::OpCapability)
      break;
    if (spv::Capability(instruction.operand(0)) == capability)
      return true;
  }
  return false;
}

bool Module::isRemark(const Instruction &instruction) const {
  return instruction.opcode() == Op::OpLine || instruction.opcode() == Op::OpNoLine ||
         (instruction.isExtInst() &&
          binary::isNonSemanticSet((*this)[instruction.operand(0)].string(0)));
}

std::string Module::name(Id id, uint32_t member) const {
  auto found = std::ranges::equal_range(names, std::pair(id, member), {},
                                        &decltype(names)::value_type::first);
  return found.empty() ? "" : std::string(found.back().second->string(member == kWhole ? 1 : 2));
}

std::string Module::quotedName(Id id, uint32_t member) const {
  std::string text = name(id, member);
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return text.empty() ? "" : formatted("'{}' ", text);
}

std::span<const Module::Decorated> Module::decorations(Id id, uint32_t member) const {
  if (id >= isDecorated.size() || !isDecorated[id])
    return {};
  return std::ranges::equal_range(decorated, std::pair(id, member), {}, keyOf);
}

std::optional<uint32_t> Module::decoration(Id id, Decoration which, uint32_t member) const {
  for (const Decorated &entry : decorations(id, member))
    if (entry.kind == which)
      return entry.arguments.empty() ? 0 : entry.arguments[0];
  return std::nullopt;
}

Scalar Module::scalar(Id type) const {
  const Instruction &definition = (*this)[type];
  if (definition.opcode() == Op::OpTypeBool)
    return kUint32;
  if (definition.opcode() != Op::OpTypeInt && definition.opcode() != Op::OpTypeFloat)
    return {};
  auto bits = static_cast<uint8_t>(definition.operand(0));
  if (definition.opcode() == Op::OpTypeInt)
    return {definition.operand(1) ? Scalar::Kind::Signed : Scalar::Kind::Unsigned, bits};
  // Floats with an encoding of their own, such as bfloat16, are treated as bits.
  return {definition.operands.size() > 1 ? Scalar::Kind::Unsigned : Scalar::Kind::Float, bits};
}

std::string Module::scalarName(Id type) const {
  const Instruction &definition = (*this)[type];
  if (definition.opcode() == Op::OpTypeInt)
    return formatted("{}int{}", definition.operand(1) ? "" : "u", definition.operand(0));
  if (definition.opcode() != Op::OpTypeFloat)
    return std::string(definition.spec->name.substr(std::string_view("Type").size()));
  if (definition.operands.size() > 1)
    return enumerantName(definition.operands[1].kind->name, definition.operand(1));
  return formatted("float{}", definition.operand(0));
}

bool Module::isArray(Id type) const {
  Op op = (*this)[type].opcode();
  return op == Op::OpTypeArray || op == Op::OpTypeRuntimeArray;
}

bool Module::isAddress(Id type) const {
  return isPointer(type) &&
         StorageClass((*this)[type].operand(0)) == StorageClass::PhysicalStorageBuffer;
}

Id Module::element(Id type) const {
  const Instruction &definition = (*this)[type];
  if (definition.opcode() == Op::OpTypePointer)
    return definition.operand(1);
  if (definition.operands.empty() || !definition.operands[0].isId())
    refuse(definition);
  return definition.operand(0);
}

Id Module::component(Id type) const {
  while ((*this)[type].opcode() == Op::OpTypeVector || (*this)[type].opcode() == Op::OpTypeMatrix)
    type = (*this)[type].operand(0);
  return type;
}

Id Module::withoutArrays(Id type) const {
  while (isArray(type))
    type = (*this)[type].operand(0);
  return type;
}

bool isStd450(const Instruction &instruction) {
  static const binary::InstructionSet &kSet = *binary::findExtendedSet("GLSL.std.450");
  return instruction.extended && instruction.extended == kSet.find(instruction.operand(1));
}

uint32_t Module::length(Id type) const {
  const Instruction &definition = (*this)[type];
  if (definition.opcode() == Op::OpTypeRuntimeArray)
    return 0;
  if (definition.opcode() == Op::OpTypeVector || definition.opcode() == Op::OpTypeMatrix)
    return definition.operand(1);
  if (definition.opcode() != Op::OpTypeArray)
    refuse(definition);
  std::span<const uint64_t> count = value(definition.operand(1));
  if (count.empty())
    throw Unsupported("the length of an array cannot be worked out");
  if (count[0] == 0 || count[0] > (1U << 26))
    throw Unsupported("an array has " + std::to_string(count[0]) + " elements");
  return static_cast<uint32_t>(count[0]);
}

Id Module::contents(Id variable) const {
  const Instruction &definition = (*this)[variable];
  if (!definition.has(Trait::Untyped))
    return element(definition.type);
  if (definition.operands.size() < 2)
    throw Unsupported("no inputs can be made for a variable without a type");
  return definition.operand(1);
}

Id Module::initializer(Id variable) const {
  const Instruction &definition = (*this)[variable];
  size_t index = definition.has(Trait::Untyped) ? 2 : 1;
  return index < definition.operands.size() ? definition.operand(index) : 0;
}

Id Module::baseOf(Id pointer) const {
  const Instruction &step = (*this)[pointer];
  bool isStep = step.has(Trait::AccessChain) || step.opcode() == Op::OpCopyObject;
  return isStep ? step.operand(step.has(Trait::Untyped) ? 1 : 0) : 0;
}

Id Module::rootOf(Id pointer) const {
  while (Id base = baseOf(pointer))
    pointer = base;
  return pointer;
}

std::span<const uint64_t> Module::value(Id id) const {
  if (id >= values.size())
    return {};
  return std::span(scalars).subspan(values[id].first, values[id].second);
}

} // namespace spvrt::model
