// Operations, and the results of instructions.

#include "model/lower/Control.h"

#include <algorithm>

namespace spvrt::scalar {
namespace {

/// Drivers inline too, and the largest shaders in use have about a tenth of this.
constexpr size_t kMaxOperations = 1 << 22;
constexpr uint32_t kMaxConstantDepth = 1000;

} // namespace

Lowering::Lowering(const model::Entry &entry, const Choices &choices)
    : entry(entry), module(entry.module), choices(choices), current(&entry.declaration),
      values(module.module().bound()), pointers(module.module().bound()) {}

Lowering::~Lowering() = default;

Program Lowering::run() {
  using Mode = spv::ExecutionMode;
  size_t inlined = bodyOf(entry.function()).inlinedSize;
  spend(inlined);
  program.operations.reserve(2 * inlined);
  program.operands.reserve(3 * inlined);
  program.emitsVertices = entry.model == model::Model::Geometry;
  openBlock();

  for (Id id :
       entry.sizeConstant ? std::vector{entry.sizeConstant->result} : entry.workgroupSizeIds())
    for (Value size : Values(valuesOf(id)))
      program.modeOperands.push_back(resize(size, 32, false));
  if (program.modeOperands.empty())
    for (uint32_t size : entry.mode(Mode::LocalSize).value_or(std::vector<uint32_t>()))
      program.modeOperands.push_back(word(size));
  for (const Instruction *mode : entry.modes) {
    auto which = Mode(mode->operand(1));
    program.hasFloatControls |= which >= Mode::DenormPreserve && which <= Mode::RoundingModeRTZ;
    for (size_t index = 2; index < mode->operands.size() && which != Mode::LocalSizeId; ++index)
      if (mode->operands[index].isId() && module[mode->operand(index)].type)
        program.modeOperands.push_back(valueOf(mode->operand(index)));
  }

  for (Id variable : entry.variables)
    define(variable, declare(variable));
  // An initializer writes an output, and a call may name a payload by its location.
  for (const Instruction &global : module.globals())
    if (global.has(Trait::Variable) && !pointers[global.result]) {
      StorageClass storage = module.storage(global.result);
      if (storage == StorageClass::RayPayloadKHR || storage == StorageClass::CallableDataKHR ||
          (storage == StorageClass::Output && module.initializer(global.result) &&
           std::ranges::count(entry.interface(), global.result) != 0))
        define(global.result, declare(global.result));
    }
  uint32_t number = 0;
  for (const Instruction *parameter : bodyOf(entry.function()).function.parameters)
    define(*parameter,
           call("parameter " + std::to_string(number++), Effect::None, {}, parameter->type));

  inlineCall(entry.function());
  program.blocks.back().end = Block::End::Return;
  return std::move(program);
}

void Lowering::spend(size_t operations) {
  if ((spent += operations) > kMaxOperations)
    throw model::Unsupported(
        "with its calls inlined, it has more than 4 million scalar operations");
}

Value Lowering::emit(Operation operation, std::span<const Value> operands) {
  spend(1 + operands.size() / 4);
  bool isInPreamble = operation.op <= Op::Specialization || constantDepth != 0;
  Values reached;
  if (std::ranges::any_of(operands, [&](Value value) { return loopOf[value] < kInPreamble; })) {
    for (Value value : operands)
      reached.push_back(reach(value));
    operands = reached;
  }
  operation.firstOperand = program.operands.size();
  operation.operandCount = operands.size();
  operation.instruction = module.numberOf(*current);
  program.operands.insert(program.operands.end(), operands.begin(), operands.end());
  auto value = static_cast<Value>(program.operations.size());
  program.operations.push_back(operation);
  loopOf.push_back(isInPreamble ? kInPreamble : openLoops.empty() ? kNone : openLoops.back());
  (isInPreamble ? program.preamble : program.schedule).push_back(value);
  program.blocks.back().last = program.schedule.size();
  return value;
}

Value Lowering::reach(Value value) {
  uint32_t loop = loopOf[value];
  if (loop >= kInPreamble || program.blocks[loop].loopEnd == kNone)
    return value;
  if (program.operations[value].escape == kNone) {
    program.operations[value].escape = program.cells.size();
    program.cells.push_back(widthOf(value));
  }
  return emit({.op = Op::Get, .width = widthOf(value), .index = program.operations[value].escape});
}

Value Lowering::constant(Width width, uint64_t bits) {
  bits &= maskOf(width);
  auto [found, isNew] = constants[width].try_emplace(bits);
  if (isNew)
    found->second = emit({.op = Op::Constant, .width = width, .immediate = bits});
  return found->second;
}

std::optional<uint64_t> Lowering::bitsOf(Value value) const {
  const Operation &operation = program.operations[value];
  return operation.op == Op::Constant ? std::optional(operation.immediate) : std::nullopt;
}

Value Lowering::apply(Arithmetic op, Width width, std::span<const Value> operands) {
  // Floats are left to those who read the form, as a device may round them otherwise.
  bool mayBePoison = choices.expands && constantDepth == 0 &&
                     (module.decoration(current->result, Decoration::NoSignedWrap) ||
                      module.decoration(current->result, Decoration::NoUnsignedWrap));
  if (!isOfFloats(op) && !mayBePoison &&
      std::ranges::all_of(operands, [&](Value each) { return !!bitsOf(each); })) {
    Folder folder;
    Values numbers;
    for (Value each : operands)
      numbers.push_back(folder.constant(widthOf(each), *bitsOf(each)));
    std::optional<Value> isUndefined = buildIsUndefined(folder, op, width, numbers);
    if (!isUndefined || folder.bitsOf(*isUndefined) == 0)
      return constant(width, folder.bitsOf(folder.apply(op, width, numbers)));
  }
  Operation operation{.op = Op::Arithmetic, .arithmetic = op, .width = width};
  for (const model::Module::Decorated &each : module.decorations(current->result))
    if (each.kind == Decoration::NoContraction)
      operation.isPrecise = true;
    else if (each.kind == Decoration::FPRoundingMode && isOfFloats(op))
      operation.index |= 4 | each.arguments[0];
    else if (each.kind == Decoration::FPFastMathMode && isOfFloats(op))
      operation.index |= 8 | each.arguments[0] << 4;
  return emit(operation, operands);
}

void Lowering::require(Requirement requirement, Value condition) {
  if (bitsOf(condition) != 1)
    emit({.op = Op::Require, .index = static_cast<uint32_t>(requirement)}, {condition});
}

const Values &Lowering::valuesOf(Id id) {
  if (pointers[id])
    return values[id] = {bitsOfPointer(id)};
  if (const Instruction &definition = module[id];
      values[id].empty() && module.numberOf(definition) <= module.globals().size()) {
    if (++constantDepth > kMaxConstantDepth)
      throw model::Unsupported("its constants are nested more than 1000 deep");
    const Instruction *user = std::exchange(current, &definition);
    lowerConstant(definition);
    --constantDepth;
    current = user;
  }
  return values[id];
}

void Lowering::relax(std::span<Value> scalars) {
  for (Value &value : scalars)
    if (widthOf(value) == 32 && program.operations[value].op != Op::Relax)
      value = emit({.op = Op::Relax, .width = 32}, {value});
}

void Lowering::define(const Instruction &instruction, Values scalars) {
  spend(scalars.size() / 16);
  if (instruction.spec->role != binary::Role::Constant &&
      instruction.opcode() != spv::Op::OpUndef &&
      module.decoration(instruction.result, Decoration::RelaxedPrecision))
    relax(scalars);
  values[instruction.result] = std::move(scalars);
  pointers[instruction.result].reset();
}

void Lowering::define(Id id, Pointer pointer) {
  pointers[id] = std::make_unique<Pointer>(std::move(pointer));
}

void Lowering::copy(Id from, Id to) {
  if (pointers[from])
    define(to, *pointers[from]);
  else
    define(module[to], valuesOf(from));
}

Program lower(const model::Entry &entry, const Choices &choices) {
  return Lowering(entry, choices).run();
}

} // namespace spvrt::scalar
