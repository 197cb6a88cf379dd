// Types and constants.

#include "model/lower/Lowering.h"

#include <algorithm>

namespace spvrt::scalar {
namespace {

using enum spv::Op;

/// The further scalars of a large undefined value are one operation.
constexpr size_t kMostUndefined = 16;

void forEachSpecialization(const Program &program, Value value, std::set<Value> &visited,
                           const std::function<void(const Operation &)> &visit) {
  const Operation &operation = program.operations[value];
  if (!visited.insert(value).second)
    return;
  if (operation.op == Op::Specialization)
    visit(operation);
  for (Value operand : program.operandsOf(operation))
    forEachSpecialization(program, operand, visited, visit);
}

} // namespace

bool Lowering::isComposite(Id type) const {
  spv::Op op = module[type].opcode();
  return op == OpTypeVector || op == OpTypeMatrix || op == OpTypeStruct || module.isArray(type) ||
         op == model::newer::kTypeVectorId || isSpread(type);
}

bool Lowering::isSpread(Id type) const {
  return choices.subgroupSize != 0 && module[type].has(Trait::CooperativeMatrixType);
}

Value Lowering::lengthOf(Id type) {
  const Instruction &definition = module[type];
  if (definition.opcode() == OpTypeRuntimeArray)
    throw model::Unsupported("it uses a runtime array as a value");
  if (isSpread(type)) {
    auto parameter = [&](size_t index) {
      return std::min<uint64_t>(bitsOf(valueOf(definition.operand(index))).value_or(0), UINT16_MAX);
    };
    uint64_t holders = spv::Scope(parameter(1)) == spv::Scope::Subgroup ? choices.subgroupSize
                                                                        : choices.workgroupSize;
    return word((parameter(2) * parameter(3) + holders - 1) / holders);
  }
  Value length =
      definition.operands[1].isId() ? valueOf(definition.operand(1)) : word(definition.operand(1));
  if (!bitsOf(length))
    forEachSpecialization(program, length, visitedLengths, [&](const Operation &constant) {
      program.sizingConstants.insert(module.instructions()[constant.instruction - 1].result);
    });
  return length;
}

uint32_t Lowering::countOf(Id type) {
  if (module[type].opcode() == OpTypeStruct)
    return module[type].operands.size();
  Value length = lengthOf(type);
  if (bitsOf(length) == 0)
    throw model::Unsupported("an array has 0 elements");
  if (std::optional<uint64_t> count = bitsOf(length))
    return std::min<uint64_t>(*count, UINT32_MAX);
  NeedsSpecialization needed;
  std::set<Value> visited;
  forEachSpecialization(program, length, visited,
                        [&](const Operation &constant) { needed.ids.insert(constant.index); });
  if (needed.ids.empty())
    throw model::Unsupported("the length of an array cannot be worked out");
  throw NeedsSpecialization(std::move(needed));
}

bool Lowering::hasFixedSize(Id type) {
  if (!isComposite(type))
    return true;
  if (module[type].opcode() != OpTypeStruct)
    return module[type].opcode() != OpTypeRuntimeArray && bitsOf(lengthOf(type)) &&
           hasFixedSize(module.element(type));
  for (uint32_t member = 0; member < countOf(type); ++member)
    if (!shapes.contains(module.part(type, member)) && !hasFixedSize(module.part(type, member)))
      return false;
  return true;
}

const std::vector<Width> &Lowering::shapeOf(Id type) {
  if (auto found = shapes.find(type); found != shapes.end())
    return found->second;
  std::vector<Width> shape;
  spv::Op op = module[type].opcode();
  if (isComposite(type)) {
    for (uint32_t part = 0, count = countOf(type); part < count; ++part) {
      const std::vector<Width> &own = shapeOf(module.part(type, part));
      spend(1 + own.size());
      shape.insert(shape.end(), own.begin(), own.end());
    }
  } else if (op != OpTypeVoid) {
    shape = {op == OpTypeBool         ? Width{1}
             : module.isPointer(type) ? Width{64}
                                      : module.scalar(type).bits};
    if (shape[0] > 64)
      throw model::Unsupported("it has numbers of more than 64 bits");
  }
  return shapes[type] = std::move(shape);
}

uint32_t Lowering::scalarsBefore(Id type, uint32_t part) {
  if (module[type].opcode() != OpTypeStruct)
    return part * shapeOf(module.element(type)).size();
  uint32_t count = 0;
  for (uint32_t member = 0; member < part; ++member)
    count += shapeOf(module.part(type, member)).size();
  return count;
}

bool Lowering::isPlain(Id type) const {
  while (isComposite(type) && module[type].opcode() != OpTypeStruct)
    type = module.element(type);
  const Instruction &definition = module[type];
  return !definition.has(Trait::CooperativeMatrixType) &&
         (definition.opcode() != OpTypeFloat || definition.operands.size() == 1);
}

void Lowering::describe(Id type, std::string &text, Values &parameters) {
  if (choices.expands)
    return;
  const Instruction &definition = module[type];
  spv::Op op = definition.opcode();
  // The instruction says how an integer counts, and Vulkan ignores an image's Depth.
  auto isIgnored = [&](size_t index) {
    return (index == 1 && (op == OpTypeInt || op == OpTypePointer)) ||
           (index == 2 && op == OpTypeImage);
  };
  // A texel buffer has no sampler, whatever its type says.
  if (op == OpTypeSampledImage &&
      spv::Dim(module[definition.operand(0)].operand(1)) == spv::Dim::Buffer)
    return describe(definition.operand(0), text, parameters);
  spend(1);
  text += definition.spec->name.substr(std::string_view("Type").size());
  text += '(';
  for (size_t index = 0; index < definition.operands.size(); ++index) {
    uint32_t operand = definition.operand(index);
    if (isIgnored(index))
      continue;
    if (!definition.operands[index].isId())
      text += std::to_string(operand);
    else if (module[operand].type)
      std::ranges::copy(valuesOf(operand), std::back_inserter(parameters));
    else if (index == 0 && !isComposite(type) && module.scalar(operand).bits)
      text += module.scalarName(operand);
    else
      describe(operand, text, parameters);
    text += ',';
  }
  text += ')';
}

Values Lowering::fill(Id type, bool isZero) {
  if (isZero && std::ranges::count(shapeOf(type), kOpaque) != 0)
    return call("null", Effect::None, {}, type);
  Values scalars;
  for (Width width : shapeOf(type))
    if (scalars.size() >= (isZero ? 1 : kMostUndefined) && widthOf(scalars.back()) == width)
      scalars.push_back(scalars.back());
    else
      scalars.push_back(isZero ? constant(width, 0) : emit({.op = Op::Undefined, .width = width}));
  return scalars;
}

void Lowering::lowerConstant(const Instruction &instruction) {
  spv::Op op = instruction.opcode();
  if (op == OpUndef || op == OpConstantNull)
    return define(instruction, fill(instruction.type, op == OpConstantNull));
  if (op == OpConstant || op == OpSpecConstant || op == OpConstantTrue || op == OpConstantFalse ||
      op == OpSpecConstantTrue || op == OpSpecConstantFalse) {
    Width width = shapeOf(instruction.type)[0];
    uint64_t bits = module.value(instruction.result)[0];
    std::optional<uint32_t> id = module.decoration(instruction.result, Decoration::SpecId);
    if (id && choices.fixed.contains(*id))
      program.sizingConstants.insert(instruction.result);
    if (!id || choices.fixed.contains(*id))
      return define(instruction, {constant(width, bits)});
    return define(
        instruction,
        {emit({.op = Op::Specialization, .width = width, .index = *id, .immediate = bits})});
  }
  if (instruction.spec->role != binary::Role::Constant)
    throw model::Unsupported("it uses Op" + std::string(instruction.spec->name) + " as a value");
  bool isNested = op == OpSpecConstantOp;
  std::optional<Values> scalars =
      lowerPure(instruction, isNested ? spv::Op(instruction.operand(0)) : op, isNested ? 1 : 0);
  define(instruction, scalars ? std::move(*scalars) : lowerCall(instruction));
}

} // namespace spvrt::scalar
