// The instructions that stay whole: those on images, subgroups and rays, and all that are not
// known.

#include "model/lower/Control.h"

#include <algorithm>

namespace spvrt::scalar {
namespace {

using enum spv::Op;
using Mask = spv::ImageOperandsMask;

const Instruction &imageTypeOf(const model::Module &module, Id image) {
  const Instruction &type = module[module[image].type];
  return type.opcode() == OpTypeSampledImage ? module[type.operand(0)] : type;
}

/// How many components of its coordinate an access uses.
size_t countCoordinates(const model::Module &module, const Instruction &access) {
  const Instruction &type = imageTypeOf(module, access.operand(0));
  auto dim = spv::Dim(type.operand(1));
  size_t count = dim == spv::Dim::Dim1D || dim == spv::Dim::Buffer ? 1
                 : dim == spv::Dim::Dim3D || dim == spv::Dim::Cube ? 3
                                                                   : 2;
  return count + type.operand(3) + access.has(Trait::Projects);
}

bool isVolatile(const Instruction &access, bool hasVolatileImages) {
  if (!access.has(Trait::ImageAccess) || access.meaning().effect == Effect::None)
    return false;
  auto mask = std::ranges::find_if_not(access.operands, &binary::Operand::isId);
  return hasVolatileImages || (mask != access.operands.end() &&
                               (access.words[mask->offset] & uint32_t(Mask::VolatileTexel)) != 0);
}

bool holdsTexels(const Instruction &type) {
  return type.has(Trait::DescriptorType) && type.opcode() != OpTypeSampler &&
         type.opcode() != OpTypeAccelerationStructureKHR;
}

} // namespace

struct Lowering::Arguments {
  Call call;
  Values operands;
  /// The private objects that it may change, and the accesses that it makes.
  std::vector<Id> written;
  std::vector<size_t> accesses;
};

Values Lowering::partsOf(Value call, Id type, uint32_t first) {
  Values scalars;
  for (Width width : shapeOf(type))
    scalars.push_back(emit({.op = Op::Part, .width = width, .index = first++}, {call}));
  return scalars;
}

Values Lowering::call(std::string key, Effect effect, Values operands, Id type) {
  if (type)
    describe(type, key, operands);
  program.calls.push_back({.instruction = current, .key = std::move(key), .effect = effect});
  Value made = emit({.op = Op::Call, .index = uint32_t(program.calls.size() - 1)}, operands);
  return type ? partsOf(made, type) : Values{emit({.op = Op::Part, .width = 32}, {made})};
}

void Lowering::addPointer(Arguments &arguments, Id id, bool isWritten) {
  Pointer pointer = pointerOf(id);
  Call &call = arguments.call;
  if (pointer.kind == Pointer::Kind::Cells || pointer.kind == Pointer::Kind::Input ||
      (pointer.kind == Pointer::Kind::Memory &&
       program.memories[pointer.memory].kind == Memory::Kind::Private)) {
    describe(pointer.part.type, call.key, arguments.operands);
    std::ranges::copy(load(pointer, id), std::back_inserter(arguments.operands));
    if (isWritten && pointer.kind != Pointer::Kind::Input)
      arguments.written.push_back(id);
    return;
  }
  for (Value condition : pointer.bounds)
    require(Requirement::InBounds, condition);
  Value target = pointer.kind == Pointer::Kind::Texel    ? pointer.offset
                 : pointer.kind == Pointer::Kind::Memory ? addressOf(pointer, 0)
                                                         : addressesOf(pointer).at(0);
  uint32_t memory = pointer.kind == Pointer::Kind::Texel
                        ? findMemory({.kind = Memory::Kind::Texels, .key = "texels"})
                        : program.operations[target].index;
  // A stride may count in what the pointer points to.
  if (Id type = pointer.part.type; type && !current->has(Trait::Atomic)) {
    describe(module.withoutArrays(type), call.key, arguments.operands);
    call.key += std::to_string(module.decoration(type, Decoration::ArrayStride).value_or(0));
  }
  arguments.operands.push_back(target);
  if (!current->has(Trait::Atomic))
    addExtent(pointer, arguments.operands);
  call.key += pointer.isCoherent && !current->has(Trait::Atomic) ? " coherent" : "";
  call.memories.insert(isWritten ? call.memories.begin() : call.memories.end(), memory);
  program.memories[memory].isRead = true;
  program.memories[memory].isWritten |= isWritten;
  arguments.accesses.push_back(program.accesses.size());
  bool onlyWrites = call.effect == Effect::Writes || current->opcode() == OpAtomicStore;
  record(pointer, id, !isWritten || !onlyWrites, isWritten).target =
      pointer.kind == Pointer::Kind::Texel ? pointer.descriptor : target;
}

void Lowering::addArgument(Arguments &arguments, size_t operand) {
  const Instruction &instruction = *current;
  Call &call = arguments.call;
  call.key += ' ';
  if (!instruction.operands[operand].isId()) {
    for (uint32_t literal : instruction.operandWords(operand))
      call.key += '#' + std::to_string(literal);
    return;
  }
  Id id = instruction.operand(operand);
  const Instruction &definition = module[id];
  bool isWritten = instruction.writtenOperand() == operand;
  if (definition.opcode() == OpString || definition.opcode() == OpExtInstImport) {
    call.key += std::to_string(definition.string(0).size()) + ':';
    call.key += definition.string(0);
  } else if (definition.opcode() == OpFunction) {
    // What it computes of unknown arguments stands for it.
    for (uint32_t number = 0; const Instruction *parameter : bodyOf(id).function.parameters)
      define(*parameter,
             this->call("argument " + std::to_string(depth) + " " + std::to_string(number++),
                        Effect::None, {}, parameter->type));
    std::ranges::copy(inlineCall(id), std::back_inserter(arguments.operands));
  } else if (definition.spec->role == binary::Role::Type) {
    describe(id, call.key, arguments.operands);
  } else if (!definition.type) {
    throw model::Unsupported("Op" + std::string(instruction.spec->name) + " refers to Op" +
                             std::string(definition.spec->name));
  } else if (module.isPointer(definition.type) && call.effect != Effect::None &&
             (pointers[id] || isWritten || operand == 0 || call.effect == Effect::Reads)) {
    addPointer(arguments, id,
               isWritten ||
                   (call.effect == Effect::Ordered && instruction.opcode() != OpAtomicLoad));
  } else {
    Values scalars = valuesOf(id);
    if (operand == 1 && instruction.has(Trait::ImageAccess))
      scalars.resize(std::min(scalars.size(), countCoordinates(module, instruction)));
    call.key += std::to_string(scalars.size());
    if (!isPlain(definition.type))
      describe(definition.type, call.key, scalars);
    std::ranges::copy(scalars, std::back_inserter(arguments.operands));
    if (!holdsTexels(module[definition.type]) ||
        (instruction.type && module[instruction.type].has(Trait::DescriptorType)))
      return;
    arguments.accesses.push_back(program.accesses.size());
    record({}, id, !isWritten, isWritten).target = scalars[0];
    if (call.effect == Effect::None)
      return;
    call.memories.push_back(findMemory({.kind = Memory::Kind::Texels, .key = "texels"}));
    program.memories[call.memories.back()].isWritten |= isWritten;
  }
}

/// Adds the variables that the shaders which it calls see, though no operand points to them.
void Lowering::addPayloads(Arguments &arguments) {
  bool byLocation = current->has(Trait::TakesPayloadByLocation);
  if (!byLocation && current->opcode() != OpReportIntersectionKHR)
    return;
  std::span<const uint64_t> location = module.value(current->operand(current->operands.size() - 1));
  for (const Instruction &global : module.globals()) {
    if (!global.has(Trait::Variable) || !pointers[global.result])
      continue;
    StorageClass storage = module.storage(global.result);
    std::optional<uint32_t> own = module.decoration(global.result, Decoration::Location);
    bool isCallable = storage == StorageClass::CallableDataKHR ||
                      storage == StorageClass::IncomingCallableDataKHR;
    bool isPayload =
        storage == StorageClass::RayPayloadKHR || storage == StorageClass::IncomingRayPayloadKHR;
    if (byLocation ? (current->opcode() == OpExecuteCallableNV ? isCallable : isPayload) &&
                         (location.empty() || own.value_or(0) == location[0])
                   : storage == StorageClass::HitAttributeKHR)
      addPointer(arguments, global.result, byLocation);
  }
}

Values Lowering::lowerCall(const Instruction &instruction) {
  const binary::InstructionSpec &meaning = instruction.meaning();
  spv::Op op = instruction.opcode();
  bool isOfOneInvocation = instruction.has(Trait::Atomic) || instruction.has(Trait::EmitsVertex) ||
                           instruction.spec->role == binary::Role::Terminator ||
                           op == OpMemoryBarrier || op == OpDemoteToHelperInvocation ||
                           op == OpEndPrimitive || module.isRemark(instruction);
  Arguments arguments{{.instruction = &instruction,
                       .opcode = op,
                       .key = std::to_string(uint32_t(op)),
                       .effect = meaning.effect,
                       .isConvergent = instruction.has(Trait::Convergent) ||
                                       (meaning.effect == Effect::Ordered && !isOfOneInvocation)}};
  Call &call = arguments.call;
  if (isVolatile(instruction, hasVolatileImages))
    call.effect = Effect::Ordered;
  for (size_t operand = 0; operand < instruction.operands.size(); ++operand) {
    if (!instruction.has(Trait::ImageAccess) || instruction.operands[operand].isId()) {
      call.argumentEnds.resize(operand, arguments.operands.size());
      addArgument(arguments, operand);
      call.argumentEnds.push_back(arguments.operands.size());
      continue;
    }
    // The type of the texels says how they are extended, and a fetch reads level 0 by default.
    uint32_t mask = instruction.operand(operand);
    Id texel = imageTypeOf(module, instruction.operand(0)).operand(0);
    bool isSigned = module.scalar(texel).kind == model::Scalar::Kind::Signed;
    mask &= ~uint32_t(isSigned ? Mask::SignExtend : Mask::ZeroExtend);
    call.isConvergent |= (mask & uint32_t(Mask::Bias)) != 0;
    if ((op == OpImageFetch || op == OpImageSparseFetch) && (mask & uint32_t(Mask::Lod)) != 0 &&
        bitsOf(valueOf(instruction.operand(operand + 1))) == 0) {
      mask &= ~uint32_t(Mask::Lod);
      ++operand;
    }
    if (mask != 0)
      call.key += " #" + std::to_string(mask);
  }
  // GLSL says these three as an addition.
  if (op == OpAtomicIIncrement || op == OpAtomicIDecrement || op == OpAtomicISub) {
    Width width = shapeOf(instruction.type)[0];
    if (op != OpAtomicISub) {
      call.key += " 1";
      arguments.operands.push_back(constant(width, op == OpAtomicIIncrement ? ~uint64_t{0} : 1));
    }
    arguments.operands.back() =
        combine(Arithmetic::Sub, constant(width, 0), arguments.operands.back());
    call.key.replace(0, call.key.find(' '), std::to_string(uint32_t(call.opcode = OpAtomicIAdd)));
  }
  addPayloads(arguments);
  for (const model::Module::Decorated &each : module.decorations(instruction.result))
    if (each.kind == Decoration::FPRoundingMode || each.kind == Decoration::FPFastMathMode ||
        each.kind == Decoration::SaturatedConversion || each.kind == Decoration::SpecId ||
        each.kind == model::newer::kSaturatedToFloat8)
      call.key += " @" + std::to_string(uint32_t(each.kind)) + "=" +
                  std::to_string(each.arguments.empty() ? 0 : each.arguments[0]);

  bool isDerivative = op >= OpDPdx && op <= OpFwidthCoarse;
  // Invocations with different selectors need not run a case together, even if it is the same one.
  if (call.isConvergent && !instruction.has(Trait::TakesDerivatives) &&
      !instruction.has(Trait::ImageAccess))
    arguments.operands.insert(arguments.operands.end(), selectors.begin(), selectors.end());
  program.hasHelpers |= call.isConvergent && entry.model == model::Model::Fragment;
  if (isDerivative)
    call.key = std::to_string(uint32_t(op));
  else if (instruction.type)
    describe(instruction.type, call.key, arguments.operands);
  program.calls.push_back(std::move(call));
  Operation operation{
      .op = Op::Call,
      .isPrecise = module.decoration(instruction.result, Decoration::NoContraction).has_value(),
      .index = uint32_t(program.calls.size() - 1)};
  Values result;
  if (isDerivative) {
    for (Value value : arguments.operands)
      result.push_back(emit({.op = Op::Part, .width = widthOf(value)}, {emit(operation, {value})}));
    return result;
  }
  if (instruction.type && choices.expands)
    shapeOf(instruction.type); // Its constants must not come between the Call and its Parts.
  Value made = emit(operation, arguments.operands);
  for (size_t access : arguments.accesses)
    program.accesses[access].call = made;
  if (instruction.type)
    result = partsOf(made, instruction.type);
  auto parts = static_cast<uint32_t>(result.size());
  for (Id id : arguments.written) {
    Pointer pointer = pointerOf(id);
    Values scalars = partsOf(made, pointer.part.type, parts);
    parts += scalars.size();
    store(std::move(pointer), id, scalars);
  }
  return result;
}

} // namespace spvrt::scalar
