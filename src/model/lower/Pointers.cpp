// Access chains.

#include "model/lower/Lowering.h"

namespace spvrt::scalar {

using enum spv::Op;
using enum Arithmetic;

Pointer Lowering::pointerOf(Id id) {
  if (pointers[id])
    return *pointers[id];
  const Instruction &type = module[module[id].type];
  StorageClass storage = module.storage(id);
  if (storage == StorageClass::Function || storage == StorageClass::Private)
    throw model::Unsupported("it uses a pointer to a private variable as a value");
  Pointer pointer = atAddress(valueOf(id), type.has(Trait::Untyped) ? 0 : type.operand(1));
  pointer.hasExplicitLayout = storage == StorageClass::PhysicalStorageBuffer ||
                              storage == StorageClass::StorageBuffer || type.has(Trait::Untyped);
  // If one variable in workgroup memory is a block, all are.
  if (choices.expands && storage == StorageClass::Workgroup)
    for (Id variable : entry.variables)
      pointer.hasExplicitLayout |= module.storage(variable) == storage && pointers[variable] &&
                                   pointers[variable]->hasExplicitLayout;
  return pointer;
}

Pointer Lowering::atAddress(Value address, Id type) {
  return {.rootType = type,
          .part = {type},
          .memory = findMemory({.kind = Memory::Kind::Addressed, .key = "*", .mayAlias = true}),
          .descriptor = word(0),
          .offset = resize(address, 64, false),
          .hasExplicitLayout = true};
}

Value Lowering::addressOf(const Pointer &pointer, uint32_t size) {
  return emit({.op = Op::Address,
               .isCoherent = pointer.isCoherent,
               .isVolatile = pointer.isVolatile,
               .index = pointer.memory,
               .immediate = size},
              {pointer.descriptor, pointer.offset});
}

Value Lowering::bitsOfPointer(Id id) {
  Pointer pointer = *pointers[id];
  if (pointer.kind != Pointer::Kind::Memory ||
      program.memories[pointer.memory].kind == Memory::Kind::Private)
    throw model::Unsupported("it uses a pointer to a private variable as a value");
  if (program.memories[pointer.memory].kind == Memory::Kind::Addressed)
    return pointer.offset;
  if (pointer.part.matrixStride != 0)
    throw model::Unsupported("it uses a pointer into a matrix as a value");
  Memory &memory = program.memories[pointer.memory];
  memory.mayAlias |= memory.kind != Memory::Kind::Constant;
  for (Value condition : pointer.bounds)
    require(Requirement::InBounds, condition);
  Values operands{addressOf(pointer, 0)};
  addExtent(pointer, operands);
  Value bits = emit({.op = Op::AddressBits, .width = 64}, operands);
  Access &access = record(pointer, id, true, false);
  access.target = operands[0];
  access.call = bits;
  return bits;
}

void Lowering::addExtent(const Pointer &pointer, Values &operands) {
  if (pointer.variable && module.storage(pointer.variable) == StorageClass::Workgroup &&
      !module[pointer.variable].has(Trait::Untyped))
    operands.push_back(packedSizeOf(module.contents(pointer.variable)));
}

Value Lowering::packedSizeOf(Id type) {
  if (!isComposite(type))
    return word(shapeOf(type)[0] == 64 ? 8 : 4);
  if (module[type].opcode() != OpTypeStruct)
    return combine(Mul, packedSizeOf(module.element(type)), resize(lengthOf(type), 32, false));
  return offsetOf({.part = {type}}, countOf(type));
}

Value Lowering::offsetOf(const Pointer &pointer, uint32_t member) {
  Id type = pointer.part.type;
  if (auto id = module.decoration(type, model::newer::kOffsetId, member))
    return valueOf(*id);
  if (pointer.hasExplicitLayout)
    return word(module.decoration(type, Decoration::Offset, member).value_or(0));
  Value offset = word(0);
  for (uint32_t before = 0; before < member; ++before)
    offset = combine(Add, offset, packedSizeOf(module.part(type, before)));
  return offset;
}

Value Lowering::strideOf(const Pointer &pointer) {
  if (auto id = module.decoration(pointer.part.type, model::newer::kArrayStrideId))
    return valueOf(*id);
  uint64_t stride = pointer.hasExplicitLayout ? model::strideOf(module, pointer.part) : 0;
  return stride ? word(stride) : packedSizeOf(module.element(pointer.part.type));
}

void Lowering::advance(Pointer &pointer, Value index, Value stride) {
  Width width = widthOf(pointer.offset);
  Value bytes = resize(index, width, true);
  if (bitsOf(stride) != 1)
    bytes = combine(Mul, bytes, resize(stride, width, false));
  if (bitsOf(bytes) != 0)
    pointer.offset = bitsOf(pointer.offset) == 0 ? bytes : combine(Add, pointer.offset, bytes);
}

Value Lowering::arrayLength(const Pointer &array) {
  uint64_t stride = array.isOutermost ? 0 : bitsOf(strideOf(array)).value_or(0);
  return emit({.op = Op::Length, .width = widthOf(array.offset), .immediate = stride},
              {addressOf(array, 0)});
}

void Lowering::step(Pointer &pointer, Value index) {
  Id type = pointer.part.type;
  pointer.path.push_back(index);
  if (!isComposite(type)) {
    pointer.component = resize(index, 32, true);
    std::string key = "components of ";
    Values parameters;
    describe(type, key, parameters);
    if (!bitsOf(index))
      pointer.bounds.push_back(
          compare(ULess, pointer.component, call(key, Effect::None, parameters, 0)[0]));
    return;
  }
  bool isStruct = module[type].opcode() == OpTypeStruct,
       isInMemory = pointer.kind == Pointer::Kind::Memory;
  auto member = static_cast<uint32_t>(isStruct ? bitsOf(index).value_or(0) : 0);
  bool isAddressed = isInMemory && program.memories[pointer.memory].kind == Memory::Kind::Addressed;
  if (bool isRuntime = module[type].opcode() == OpTypeRuntimeArray;
      !isStruct && !(isRuntime && isAddressed)) {
    Value length = isRuntime ? arrayLength(pointer) : lengthOf(type);
    Width width = std::max<Width>({32, widthOf(index), widthOf(length)});
    Value isWithin = compare(ULess, resize(index, width, true), resize(length, width, false));
    if (bitsOf(isWithin) != 1)
      pointer.bounds.push_back(isWithin);
  }

  if (pointer.isOutermost) {
    Value own = resize(index, 32, true);
    pointer.descriptor =
        !isInMemory || bitsOf(pointer.descriptor) == 0
            ? own
            : combine(Add, combine(Mul, pointer.descriptor, resize(lengthOf(type), 32, false)),
                      own);
    pointer.isOutermost = isInMemory && module.isArray(module.element(type));
  } else if (isInMemory) {
    advance(pointer, isStruct ? offsetOf(pointer, member) : index,
            isStruct ? word(1) : strideOf(pointer));
  } else if (std::optional<uint64_t> known = bitsOf(index); known && *known < countOf(type)) {
    pointer.first += scalarsBefore(type, *known);
  } else {
    pointer.dimensions.insert(
        pointer.dimensions.end(),
        {resize(index, 32, true), word(scalarsBefore(type, 1)), word(countOf(type))});
  }
  pointer.isVolatile |= isStruct && module.decoration(type, Decoration::Volatile, member);
  pointer.isCoherent |= isStruct && module.decoration(type, Decoration::Coherent, member);
  pointer.isRelaxed |= isStruct && module.decoration(type, Decoration::RelaxedPrecision, member);
  pointer.part = model::childOf(module, pointer.part, member);
}

void Lowering::lowerAccessChain(const Instruction &instruction) {
  size_t operand = instruction.has(Trait::Untyped) ? 1 : 0;
  Id base = instruction.operand(operand++);
  Pointer pointer = pointerOf(base);
  bool stepsOverObjects = instruction.has(Trait::HasElementIndex) &&
                          bitsOf(valueOf(instruction.operand(operand++))) != 0;
  if (stepsOverObjects && pointers[base]) {
    Pointer moved = atAddress(valueOf(base), pointer.part.type);
    moved.hasExplicitLayout = pointer.hasExplicitLayout;
    moved.part = pointer.part;
    pointer = std::move(moved);
  }
  if (instruction.has(Trait::Untyped) && pointer.part.type != instruction.operand(0)) {
    if (pointer.kind != Pointer::Kind::Memory)
      throw model::Unsupported("it views a private variable as another type");
    pointer.part = {pointer.rootType = instruction.operand(0)};
    pointer.path.clear();
    pointer.hasExplicitLayout = true;
  }
  if (stepsOverObjects) {
    std::optional<uint32_t> stride = module.decoration(module[base].type, Decoration::ArrayStride);
    advance(pointer, valueOf(instruction.operand(operand - 1)),
            stride ? word(*stride) : packedSizeOf(pointer.part.type));
  }
  for (; operand < instruction.operands.size(); ++operand)
    step(pointer, valueOf(instruction.operand(operand)));
  define(instruction.result, std::move(pointer));
}

} // namespace spvrt::scalar
