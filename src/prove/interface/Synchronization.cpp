#include "prove/interface/Synchronization.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

using Semantics = spv::MemorySemanticsMask;

template <typename Mask>
bool has(uint32_t bits, Mask mask) {
  return (bits & static_cast<uint32_t>(mask)) != 0;
}

constexpr std::pair<Semantics, std::string_view> kMemories[] = {
    {Semantics::UniformMemory, "buffers"},
    {Semantics::WorkgroupMemory, "shared memory"},
    {Semantics::CrossWorkgroupMemory, "global memory"},
    {Semantics::ImageMemory, "images"},
    {Semantics::OutputMemory, "outputs"},
};

/// The memory that semantics must name to order accesses to a place.
Semantics memoryOf(const model::Module &declared, const MemoryPart &place) {
  switch (place.root ? declared.storage(place.root) : StorageClass::PhysicalStorageBuffer) {
  case StorageClass::Uniform:
    return place.type &&
                   declared.decoration(declared.withoutArrays(place.type), Decoration::BufferBlock)
               ? Semantics::UniformMemory
               : Semantics::MaskNone;
  case StorageClass::StorageBuffer:
  case StorageClass::PhysicalStorageBuffer:
    return Semantics::UniformMemory;
  case StorageClass::CrossWorkgroup:
    return Semantics::CrossWorkgroupMemory;
  case StorageClass::UniformConstant:
  case StorageClass::Image:
    return Semantics::ImageMemory;
  case StorageClass::Output:
    return Semantics::OutputMemory;
  case StorageClass::Function:
  case StorageClass::Private:
  case StorageClass::Input:
  case StorageClass::PushConstant:
    return Semantics::MaskNone;
  default:
    return Semantics::WorkgroupMemory;
  }
}

/// Reads the guarantees of one version off its instructions and decorations.
class Reader {
public:
  Reader(const Version &version, uint32_t memories)
      : version(version), declared(version.declared), memories(memories) {
    for (scalar::Value value : version.calls)
      addBarrier(version.instructionOf(value));
    std::set<std::pair<const Instruction *, MemoryPart>> seen;
    for (const Use &use : version.uses)
      if (use.isUsed() &&
          (use.varyingIndex || seen.emplace(use.access->instruction, use.place).second))
        addAccess(use);
  }

  Synchronization promises;

private:
  /// The value of a constant, or the default of a specialization constant.
  uint64_t constant(Id id) const {
    return declared.value(id).empty() ? ~0U : declared.value(id)[0];
  }

  Reach reachOf(Id scope) const {
    // By the values of Scope. Without the Vulkan memory model, Device means the queue family.
    Reach device = hasVulkanModel ? Reach::Device : Reach::QueueFamily;
    const Reach reaches[] = {
        Reach::Device,      device,           Reach::Workgroup, Reach::Subgroup, Reach::Invocation,
        Reach::QueueFamily, Reach::ShaderCall};
    uint64_t value = constant(scope);
    return value < std::size(reaches) ? reaches[value] : Reach::Specialized;
  }

  static void raise(Guarantees &guarantees, const std::string &name, Reach reach) {
    if (reach != Reach::Invocation)
      guarantees[name] = std::max(guarantees[name], reach);
  }

  /// Vulkan treats SequentiallyConsistent as AcquireRelease.
  void addOrder(Guarantees &guarantees, Id scope, Id semantics, bool reads, bool writes) const {
    uint32_t bits = constant(semantics);
    bool isBoth =
        has(bits, Semantics::AcquireRelease) || has(bits, Semantics::SequentiallyConsistent);
    const std::pair<bool, std::string_view> orders[] = {
        {reads && (isBoth || has(bits, Semantics::Acquire)), "Acquire"},
        {writes && (isBoth || has(bits, Semantics::Release)), "Release"},
        {reads && has(bits, Semantics::MakeVisible), "MakeVisible"},
        {writes && has(bits, Semantics::MakeAvailable), "MakeAvailable"}};
    for (auto [memory, name] : kMemories)
      for (auto [applies, order] : orders)
        if (applies && has(bits & memories, memory))
          raise(guarantees, formatted("{} on {}", order, name), within(memory, reachOf(scope)));
    if (has(bits, Semantics::Volatile))
      raise(guarantees, "Volatile", Reach::Unscoped);
  }

  /// No other workgroup sees shared memory.
  static Reach within(Semantics memory, Reach reach) {
    return memory == Semantics::WorkgroupMemory ? std::min(reach, Reach::Workgroup) : reach;
  }

  void addBarrier(const Instruction &inst) {
    if (inst.opcode() == Op::OpControlBarrier) {
      raise(promises.barriers, "the control barrier", reachOf(inst.operand(0)));
      addOrder(promises.barriers, inst.operand(1), inst.operand(2), true, true);
    } else if (inst.opcode() == Op::OpMemoryBarrier) {
      addOrder(promises.barriers, inst.operand(0), inst.operand(1), true, true);
    } else if (inst.opcode() == Op::OpBeginInvocationInterlockEXT) {
      raise(promises.barriers, "the fragment interlock", Reach::Unscoped);
    }
  }

  /// The Vulkan memory model says with operands what Coherent and Volatile say without it.
  void addOperands(Guarantees &guarantees, const Instruction &inst, bool writes) const {
    using Memory = spv::MemoryAccessMask;
    using Image = spv::ImageOperandsMask;
    static const binary::OperandKind &kMemory = binary::operandKind("MemoryAccess"),
                                     &kImage = binary::operandKind("ImageOperands");
    for (size_t i = 0; i < inst.operands.size(); ++i) {
      const binary::OperandKind *kind = inst.operands[i].kind;
      size_t parameter = i + 1;
      for (uint32_t bit = 1; bit != 0 && (kind == &kMemory || kind == &kImage); bit <<= 1) {
        if (!has(inst.operand(i), bit))
          continue;
        auto is = [&](Memory ofMemory, Image ofImage) {
          return bit == (kind == &kMemory ? uint32_t(ofMemory) : uint32_t(ofImage));
        };
        if (is(Memory::Volatile, Image::VolatileTexel))
          raise(guarantees, "Volatile", Reach::Unscoped);
        else if (is(Memory::NonPrivatePointer, Image::NonPrivateTexel))
          raise(guarantees, "NonPrivate", Reach::Unscoped);
        else if (writes ? is(Memory::MakePointerAvailable, Image::MakeTexelAvailable)
                        : is(Memory::MakePointerVisible, Image::MakeTexelVisible))
          raise(guarantees, "Coherent", reachOf(inst.operand(parameter)));
        parameter += kind->find(bit)->parameters.size();
      }
    }
  }

  Guarantees guaranteesOf(const scalar::Access &access, const MemoryPart &place, Id block,
                          uint32_t member, bool writes) const {
    Guarantees guarantees;
    auto isDecorated = [&](Decoration kind) {
      return declared.decoration(place.root, kind) || declared.decoration(block, kind, member);
    };
    const Instruction &inst = *access.instruction;
    Semantics memory = memoryOf(declared, place);
    if (isDecorated(Decoration::Volatile))
      raise(guarantees, "Volatile", Reach::Unscoped);
    if (inst.has(Trait::Atomic)) {
      raise(guarantees, "atomicity", within(memory, reachOf(inst.operand(1))));
      raise(guarantees, "Coherent", reachOf(inst.operand(1)));
      addOrder(guarantees, inst.operand(1), inst.operand(2), !writes, writes);
      if (inst.opcode() == Op::OpAtomicCompareExchange && !writes)
        addOrder(guarantees, inst.operand(1), inst.operand(3), true, false);
    } else if (!hasVulkanModel &&
               (isDecorated(Decoration::Coherent) ||
                (place.root && declared.storage(place.root) == StorageClass::Workgroup))) {
      raise(guarantees, "Coherent", Reach::QueueFamily);
    }
    addOperands(guarantees, inst, writes);
    if (guarantees.contains("Coherent")) {
      guarantees["Coherent"] = within(memory, guarantees["Coherent"]);
      raise(guarantees, "NonPrivate", Reach::Unscoped);
    }
    return guarantees;
  }

  /// Whether NonUniform is on a pointer or an image, or on what it is made from.
  bool comesFromNonUniform(Id operand, int depth = 0) const {
    const Instruction &inst = declared[operand];
    for (size_t i = 0; i < inst.operands.size() && depth < 8; ++i)
      if (Id type = inst.operands[i].isId() ? declared[inst.operand(i)].type : 0;
          type &&
          (inst.has(Trait::AccessChain) || declared.isPointer(type) ||
           declared[type].has(Trait::DescriptorType)) &&
          comesFromNonUniform(inst.operand(i), depth + 1))
        return true;
    return declared.decoration(operand, Decoration::NonUniform).has_value();
  }

  void addAccess(const Use &use) {
    const scalar::Access &access = *use.access;
    const MemoryPart &place = use.place;
    StorageClass storage = version.storageOf(use);
    // Loading an image's handle touches no texel.
    if (storage == StorageClass::UniformConstant && access.call == scalar::kNone)
      return;
    Operation operation{.object = version.keyOf(place), .name = version.describe(place)};
    if (use.varyingIndex) {
      Operation indexed = operation;
      indexed.kind = "an access to";
      indexed.member = use.varyingIndex;
      // Vulkan asks for it on the very operand. Some drivers also look further back.
      if (declared.decoration(access.operand, Decoration::NonUniform))
        raise(indexed.guarantees, kNonUniformOperand, Reach::Unscoped);
      if (comesFromNonUniform(access.operand))
        raise(indexed.guarantees, "NonUniform", Reach::Unscoped);
      promises.indexed.insert(std::move(indexed));
    }

    Id block = place.type;
    size_t depth = 0;
    for (; block != 0 && declared.isArray(block); ++depth)
      block = declared.element(block);
    bool isStruct = block != 0 && declared[block].opcode() == Op::OpTypeStruct;
    operation.isAtomic = access.instruction->has(Trait::Atomic);
    for (uint32_t member = 0; member < (isStruct ? countParts(declared, block) : 1); ++member)
      for (bool writes : {false, true}) {
        if (!(writes ? access.writes : access.reads) ||
            (isStruct && depth < place.path.size() && place.path[depth] != member))
          continue;
        operation.kind = writes ? "a write to" : "a read of";
        operation.member = declared.decoration(block, Decoration::Offset, member).value_or(0);
        operation.guarantees = guaranteesOf(access, place, block, member, writes);
        promises.operations.insert(operation);
      }
  }

  const Version &version;
  const model::Module &declared;
  uint32_t memories;
  bool hasVulkanModel = declared.memoryModel() == spv::MemoryModel::Vulkan;
};

} // namespace

uint32_t memoriesOf(const Version &version) {
  uint32_t memories = 0;
  for (const Use &use : version.uses)
    if (use.isUsed())
      memories |= static_cast<uint32_t>(memoryOf(version.declared, use.place));
  return memories;
}

Synchronization synchronizationOf(const Version &version, uint32_t memories) {
  return Reader(version, memories).promises;
}

} // namespace spvrt::interface
