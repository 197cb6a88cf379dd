// Where each variable lives: in cells, among the inputs, or in a memory.

#include "model/lower/Lowering.h"
#include "support/Format.h"

#include <algorithm>
#include <bit>

namespace spvrt::scalar {
namespace {

using enum spv::StorageClass;
using model::Model;

/// Whether the invocations of a patch or a workgroup write one set of outputs.
bool sharesOutputs(const model::Entry &entry) {
  return entry.model == Model::TessellationControl || entry.model == Model::TaskNV ||
         entry.isMesh();
}

bool isIncoming(StorageClass storage, Model model) {
  return storage == IncomingRayPayloadKHR || storage == IncomingCallableDataKHR ||
         (storage == HitAttributeKHR && model != Model::IntersectionKHR);
}

bool belongsToInvocation(StorageClass storage) {
  return storage == Function || storage == Private || storage == Output ||
         (storage >= CallableDataKHR && storage <= IncomingRayPayloadKHR) ||
         storage == model::newer::kHitObjectAttribute ||
         storage == model::newer::kHitObjectAttributeNV;
}

/// Whether it is an input or an output with neither a location nor a built-in meaning.
bool lacksLocation(const model::Module &module, Id variable) {
  if (module.storage(variable) != Input && module.storage(variable) != Output)
    return false;
  Id type = module.withoutArrays(module.contents(variable));
  return std::ranges::none_of(
      std::array{Decoration::Location, Decoration::BuiltIn, Decoration::PerTaskNV},
      [&](Decoration which) {
        return module.decoration(variable, which) || module.decoration(type, which, 0);
      });
}

/// Inputs and outputs are told apart by their locations, which an invalid module may lack.
void requireIdentity(const model::Module &module, Id variable) {
  if (!lacksLocation(module, variable))
    return;
  for (const Instruction &other : module.globals())
    if (other.opcode() == spv::Op::OpVariable && other.result != variable &&
        module.storage(other.result) == module.storage(variable) &&
        lacksLocation(module, other.result))
      throw model::Unsupported("several of its inputs or outputs have no location");
}

} // namespace

uint64_t Lowering::keyOf(const model::Slot &slot) {
  const auto &[builtIn, location, component, index] = slot.address;
  bool isPerPatch = slot.has(Decoration::Patch) || slot.has(Decoration::PerPrimitiveEXT) ||
                    slot.has(Decoration::PerTaskNV);
  return std::bit_cast<uint64_t>(StageKey{.builtIn = builtIn ? uint64_t(*builtIn) + 1 : 0,
                                          .isPerPatch = isPerPatch && !builtIn,
                                          .index = index,
                                          .location = location,
                                          .component = component});
}

uint32_t Lowering::findMemory(const Memory &memory) {
  auto index = static_cast<uint32_t>(program.memories.size());
  if (!memory.key.empty())
    index = memoryKeys.try_emplace(memory.key, index).first->second;
  if (index == program.memories.size())
    program.memories.push_back(memory);
  program.memories[index].isFixed &= memory.isFixed;
  program.memories[index].mayAlias |= memory.mayAlias;
  program.memories[index].isZeroed |= memory.isZeroed;
  return index;
}

Pointer Lowering::declare(Id variable) {
  const Instruction *user = std::exchange(current, &module[variable]);
  StorageClass storage = module.storage(variable);
  bool hasType = !current->has(Trait::Untyped) || current->operands.size() > 1;
  Id type = hasType ? module.contents(variable) : 0;
  if (hasType)
    requireIdentity(module, variable);
  // In OpenGL that is only a default, which the host may replace.
  if (storage == UniformConstant && module.initializer(variable) &&
      module.decoration(variable, Decoration::Location))
    throw model::Unsupported("one of its uniforms has an initializer");
  Pointer pointer{.variable = variable, .rootType = type, .part = {type}};
  pointer.isVolatile = module.decoration(variable, Decoration::Volatile).has_value();

  pointer.isCoherent = module.decoration(variable, Decoration::Coherent).has_value();
  hasVolatileImages |= pointer.isVolatile && storage == UniformConstant;
  pointer.isRelaxed = module.decoration(variable, Decoration::RelaxedPrecision).has_value();

  if (storage == Input || (storage == Output && sharesOutputs(entry))) {
    pointer.kind = storage == Input ? Pointer::Kind::Input : Pointer::Kind::SharedOutput;
    pointer.stage = &stageVariables.emplace_back(entry, variable);
    pointer.isOutermost = pointer.stage->isArrayed;
    shapeOf(pointer.stage->type); // Its slots rest on the lengths of its arrays.
  } else if (belongsToInvocation(storage) &&
             ((hasFixedSize(type) && shapeOf(type).size() <= choices.mostCells) ||
              (storage != Function && storage != Private))) {
    pointer = declareCells(variable, std::move(pointer));
  } else {
    pointer = declareMemory(variable, std::move(pointer));
  }
  if (Id initializer = module.initializer(variable); initializer && storage != Workgroup)
    store(pointer, variable, valuesOf(initializer));
  current = user;
  return pointer;
}

Pointer Lowering::declareCells(Id variable, Pointer pointer) {
  StorageClass storage = module.storage(variable);
  pointer.kind = Pointer::Kind::Cells;
  uint32_t cell = pointer.first = addCells(pointer.rootType);
  if (storage == Output)
    for (const model::Slot &slot : model::StageVariable(entry, variable).slots)
      program.outputs.push_back({keyOf(slot), cell++, variable});
  if (isIncoming(storage, entry.model))
    for (Width width : shapeOf(pointer.rootType)) {
      auto key = std::bit_cast<uint64_t>(StageKey{
          .builtIn = uint64_t(storage) + 1, .isPayload = 1, .component = cell - pointer.first});
      emit({.op = Op::Set, .index = cell},
           {emit({.op = Op::Input, .width = width, .immediate = key})});
      if (storage != HitAttributeKHR)
        program.outputs.push_back({key, cell, variable});
      ++cell;
    }
  return pointer;
}

Pointer Lowering::declareMemory(Id variable, Pointer pointer) {
  using Kind = Memory::Kind;
  StorageClass storage = module.storage(variable);
  Id block = pointer.rootType ? module.withoutArrays(pointer.rootType) : 0;
  bool isBufferBlock = module.decoration(block, Decoration::BufferBlock).has_value();
  bool isBlock = isBufferBlock || module.decoration(block, Decoration::Block);
  size_t members = isBlock ? module[block].operands.size() : 0;
  auto countMembers = [&](Decoration which) {
    size_t count = 0;
    for (uint32_t member = 0; member < members; ++member)
      count += module.decoration(block, which, member).has_value();
    return count;
  };
  auto isAnywhere = [&](Decoration which) {
    return module.decoration(variable, which) || countMembers(which) != 0;
  };

  Memory memory{.kind = Kind::Buffer, .variable = variable};
  if (storage == Function || storage == Private)
    memory.kind = Kind::Private;
  else if (storage == Workgroup)
    memory.kind = Kind::Workgroup;
  else if (storage == TaskPayloadWorkgroupEXT)
    memory.kind = Kind::Shared;
  else if (storage == UniformConstant || storage == PushConstant ||
           storage == ShaderRecordBufferKHR || storage == model::newer::kTileImage ||
           (storage == Uniform && !isBufferBlock))
    memory.kind = Kind::Constant;
  memory.isZeroed = storage == Workgroup && module.initializer(variable);
  // Vulkan allows no other, but modules that break its rules are taken too.
  if (memory.isZeroed && module[module.initializer(variable)].opcode() != spv::Op::OpConstantNull)
    throw model::Unsupported(
        "it initializes shared memory with something other than OpConstantNull");
  memory.mayAlias = memory.kind == Kind::Buffer && isAnywhere(Decoration::Aliased);
  memory.isFixed = (module.decoration(variable, Decoration::NonWritable) ||
                    (members != 0 && countMembers(Decoration::NonWritable) == members)) &&
                   !isAnywhere(Decoration::Coherent) && !isAnywhere(Decoration::Volatile);

  // The blocks in workgroup memory all start at the same byte.
  if (memory.kind != Kind::Private && (memory.kind != Kind::Workgroup || isBlock || !block)) {
    memory.key = std::to_string(uint32_t(isBufferBlock ? StorageBuffer : storage));
    for (Decoration which :
         {Decoration::DescriptorSet, Decoration::Binding, Decoration::Location, Decoration::BuiltIn,
          Decoration::InputAttachmentIndex, Decoration::Offset})
      memory.key += formatted(" {}", module.decoration(variable, which).value_or(kNone));
    memory.key += memory.isZeroed && !choices.expands ? " zeroed" : "";
    // Invocations share these outputs, so stores in place of the initializer would race.
    memory.key +=
        storage == Output && module.initializer(variable) && !choices.expands ? " initialized" : "";
    Values parameters;
    if (block && !isBlock && memory.kind == Kind::Constant)
      describe(block, memory.key, parameters);
    bool isUnbound = !isAnywhere(Decoration::Binding) && !isAnywhere(Decoration::Location) &&
                     !isAnywhere(Decoration::BuiltIn) && storage != TaskPayloadWorkgroupEXT;
    if (isUnbound && !isBlock)
      memory.key += module.name(variable); // As OpenGL and OpenCL know it.
    if (auto same = memoryKeys.find(memory.key);
        isUnbound && storage != Workgroup && storage != PushConstant && same != memoryKeys.end() &&
        program.memories[same->second].variable != variable)
      throw model::Unsupported("several of its resources have no binding to tell them apart");
  }
  pointer.memory = findMemory(memory);
  pointer.hasExplicitLayout = !block || (isBlock && storage != TaskPayloadWorkgroupEXT);
  pointer.isOutermost = isBlock && block != pointer.rootType;
  pointer.descriptor = word(0);
  bool isWide = module.hasCapability(model::newer::kShader64BitIndexing);
  pointer.offset = constant(isWide ? 64 : 32, 0);
  return pointer;
}

} // namespace spvrt::scalar
