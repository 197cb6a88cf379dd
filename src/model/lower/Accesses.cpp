// Loads and stores.

#include "model/lower/Lowering.h"

#include <bit>

namespace spvrt::scalar {
namespace {

using enum Arithmetic;
using spv::BuiltIn;

/// Whether a built-in can change while an invocation runs.
bool canChange(const model::Slot &slot, const model::Entry &entry) {
  if (!slot.address.builtIn)
    return false;
  BuiltIn which = *slot.address.builtIn;
  bool isOfSubgroup = which == BuiltIn::SubgroupSize ||
                      which == BuiltIn::SubgroupLocalInvocationId ||
                      (which >= BuiltIn::SubgroupEqMask && which <= BuiltIn::SubgroupLtMask) ||
                      which == BuiltIn::SMIDNV || which == BuiltIn::WarpIDNV;
  return which == BuiltIn::HelperInvocation || (isOfSubgroup && entry.isRayStage()) ||
         ((which == BuiltIn::RayTmaxKHR || which == BuiltIn::HitTNV) &&
          entry.model == model::Model::IntersectionKHR);
}

} // namespace

void Lowering::forEachScalar(const Pointer &pointer,
                             const std::function<void(const Pointer &)> &visit) {
  Id type = pointer.part.type;
  bool isWhole = pointer.kind != Pointer::Kind::Memory && !pointer.isOutermost;
  if (isWhole || !isComposite(type))
    return visit(pointer);
  Pointer bare = pointer;
  bare.path.clear();
  bare.bounds.clear();
  for (uint32_t part = 0, count = countOf(type); part < count; ++part) {
    Pointer own = bare;
    step(own, word(part));
    forEachScalar(own, visit);
  }
}

Value Lowering::pickSlot(const Pointer &pointer, uint32_t slot, size_t dimension,
                         const std::function<Value(const model::Slot &)> &make) {
  if (dimension == pointer.dimensions.size())
    return make(pointer.stage->slots.at(slot));
  Values operands{pointer.dimensions[dimension]};
  for (uint32_t part = 0; part < *bitsOf(pointer.dimensions[dimension + 2]); ++part)
    operands.push_back(pickSlot(pointer, slot + part * *bitsOf(pointer.dimensions[dimension + 1]),
                                dimension + 3, make));
  return emit({.op = Op::Pick, .width = widthOf(operands.back())}, operands);
}

Values Lowering::addressesOf(const Pointer &pointer) {
  Values addresses;
  forEachScalar(pointer, [&](const Pointer &part) {
    const std::vector<Width> &shape = shapeOf(part.part.type);
    if (part.kind == Pointer::Kind::Memory)
      return addresses.push_back(addressOf(part, shape[0] < 8 ? 4 : shape[0] / 8));
    // Each built-in is a memory, as are the locations of the vertices and those of the patch.
    for (uint32_t index = 0; index < shape.size(); ++index) {
      auto key = std::bit_cast<StageKey>(keyOf(part.stage->slots.at(part.first + index)));
      Pointer own{.descriptor = part.descriptor == kNone ? word(0) : part.descriptor};
      own.memory = findMemory({.kind = Memory::Kind::Shared,
                               .key = "output " + std::to_string(key.builtIn * 2 + key.isPerPatch),
                               .variable = part.variable});
      own.offset = pickSlot(part, part.first + index, 0, [&](const model::Slot &slot) {
        return word((slot.address.location * 4 + slot.address.component) * 4);
      });
      addresses.push_back(addressOf(own, shape[index] == 64 ? 8 : 4));
    }
  });
  return addresses;
}

uint64_t Lowering::begin(Pointer &pointer, size_t operands) {
  using Mask = spv::MemoryAccessMask;
  if (pointer.kind == Pointer::Kind::Texel)
    throw model::Unsupported("it loads or stores through a pointer to a texel");
  for (Value condition : pointer.bounds)
    require(Requirement::InBounds, condition);
  if (operands >= current->operands.size())
    return 0;
  uint32_t mask = current->operand(operands++);
  auto has = [&](Mask bit) { return (mask & static_cast<uint32_t>(bit)) != 0; };
  pointer.isVolatile |= has(Mask::Volatile);
  uint32_t alignment = has(Mask::Aligned) ? current->operand(operands++) : 0;
  // One for each power of two, so that a larger alignment covers a smaller one.
  for (; alignment > 1 && pointer.variable == 0; alignment /= 2) {
    Value low = combine(And, pointer.offset, like(pointer.offset, alignment - 1));
    require(Requirement::Aligned, compare(Equal, low, like(low, 0)));
  }
  uint64_t ordering = has(Mask::NonPrivatePointer);
  if (has(Mask::MakePointerAvailable) || has(Mask::MakePointerVisible)) {
    std::span<const uint64_t> scope = module.value(current->operand(operands));
    ordering |= (scope.empty() ? 0xFF : scope[0] + 1) << 1;
  }
  return ordering;
}

Access &Lowering::record(const Pointer &pointer, Id operand, bool reads, bool writes) {
  return program.accesses.emplace_back(Access{.instruction = current,
                                              .operand = operand,
                                              .block = uint32_t(program.blocks.size() - 1),
                                              .reads = reads,
                                              .writes = writes,
                                              .variable = pointer.variable,
                                              .rootType = pointer.rootType,
                                              .type = pointer.part.type,
                                              .path = pointer.path});
}

void Lowering::relaxMembers(Id type, std::span<Value> scalars) {
  if (module[module.withoutArrays(type)].opcode() != spv::Op::OpTypeStruct)
    return;
  for (uint32_t part = 0, count = countOf(type); part < count; ++part) {
    Id own = module.part(type, part);
    std::span<Value> parts = scalars.first(shapeOf(own).size());
    module.decoration(type, Decoration::RelaxedPrecision, part) ? relax(parts)
                                                                : relaxMembers(own, parts);
    scalars = scalars.subspan(parts.size());
  }
}

Values Lowering::load(Pointer pointer, Id operand, size_t operands) {
  uint64_t ordering = begin(pointer, operands);
  const std::vector<Width> &shape = shapeOf(pointer.part.type);
  Values scalars, addresses;
  if (pointer.kind == Pointer::Kind::Cells) {
    for (uint32_t cell = pointer.first; Width width : shape)
      scalars.push_back(emit({.op = Op::Get, .width = width, .index = cell++}, pointer.dimensions));
  } else if (pointer.kind == Pointer::Kind::Input) {
    forEachScalar(pointer, [&](const Pointer &part) {
      for (uint32_t index = part.first; Width width : shapeOf(part.part.type))
        scalars.push_back(pickSlot(part, index++, 0, [&](const model::Slot &slot) {
          return emit({.op = Op::Input,
                       .width = width,
                       .index = canChange(slot, entry),
                       .immediate = keyOf(slot)},
                      std::span(&part.descriptor, part.descriptor == kNone ? 0 : 1));
        }));
    });
  } else {
    addresses = addressesOf(pointer);
    for (size_t index = 0; Value address : addresses) {
      Memory &memory = program.memories[program.operations[address].index];
      memory.isRead = true;
      if (pointer.isVolatile && memory.kind != Memory::Kind::Constant)
        call("volatile read", Effect::Ordered, {address}, 0);
      if (pointer.variable == 0)
        require(Requirement::Accessible, emit({.op = Op::Accessible, .width = 1}, {address}));
      scalars.push_back(emit({.op = Op::Load,
                              .width = shape[index++],
                              .index = program.operations[address].index,
                              .immediate = ordering},
                             {address}));
    }
  }
  if (StorageClass storage = module.storage(operand);
      storage != StorageClass::Function && storage != StorageClass::Private) {
    Access &access = record(pointer, operand, true, false);
    access.target = addresses.empty() ? kNone : addresses[0];
    access.scalars = scalars;
  }
  pointer.isRelaxed ? relax(scalars) : relaxMembers(pointer.part.type, scalars);
  if (pointer.component != kNone)
    return call("component", Effect::None, {scalars[0], pointer.component},
                module.element(pointer.part.type));
  return scalars;
}

void Lowering::store(Pointer pointer, Id operand, const Values &given, size_t operands) {
  Values scalars = given, addresses;
  if (Value component = std::exchange(pointer.component, kNone); component != kNone)
    scalars = call("with component", Effect::None, {load(pointer, operand)[0], component, given[0]},
                   pointer.part.type);
  uint64_t ordering = begin(pointer, operands);
  pointer.isRelaxed ? relax(scalars) : relaxMembers(pointer.part.type, scalars);
  if (pointer.kind == Pointer::Kind::Cells) {
    Values all = pointer.dimensions;
    all.emplace_back();
    for (uint32_t cell = pointer.first; Value value : scalars) {
      all.back() = value;
      emit({.op = Op::Set, .index = cell++}, all);
    }
  } else if (pointer.kind == Pointer::Kind::Input) {
    throw model::Unsupported("it writes to an input");
  } else {
    addresses = addressesOf(pointer);
    for (size_t index = 0; Value address : addresses) {
      uint32_t memory = program.operations[address].index;
      program.memories[memory].isWritten = true;
      if (pointer.variable == 0)
        require(Requirement::Accessible, emit({.op = Op::Accessible, .width = 1}, {address}));
      emit({.op = Op::Store, .index = memory, .immediate = ordering}, {address, scalars[index++]});
      if (pointer.isVolatile)
        call("volatile write", Effect::Ordered, {address}, 0);
    }
  }
  if (StorageClass storage = module.storage(operand);
      storage != StorageClass::Function && storage != StorageClass::Private) {
    Access &access = record(pointer, operand, false, true);
    access.target = addresses.empty() ? kNone : addresses[0];
    access.scalars = std::move(scalars);
  }
}

} // namespace spvrt::scalar
