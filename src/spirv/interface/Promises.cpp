#include "spirv/interface/Promises.h"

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
Semantics memoryOf(const Declarations &declared, const Place &place) {
  switch (declared.storageOf(place.root)) {
  case StorageClass::Uniform:
    return place.type && declared.decoration(declared.scalarOf(place.type), Decoration::BufferBlock)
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
    for (const Instruction &inst : declared.module.instructions())
      if (inst.opcode() == Op::OpMemoryModel)
        hasVulkanModel = spv::MemoryModel(inst.operand(1)) == spv::MemoryModel::Vulkan;
    for (const Instruction *inst : version.effects)
      addBarrier(*inst);
    for (const Access *access : version.usedAccesses())
      for (const Place &place : access->places)
        addAccess(*access, place);
  }

  Promises promises;

private:
  std::optional<uint64_t> constant(Id id) const {
    Value value = version.constants.valueOf(id);
    return value.state == Value::State::Known ? std::optional(value.bits) : std::nullopt;
  }

  Reach reachOf(Id scope) const {
    // By the values of Scope. Without the Vulkan memory model, Device means the queue family.
    Reach device = hasVulkanModel ? Reach::Device : Reach::QueueFamily;
    const Reach reaches[] = {
        Reach::Device,      device,           Reach::Workgroup, Reach::Subgroup, Reach::Invocation,
        Reach::QueueFamily, Reach::ShaderCall};
    uint64_t value = constant(scope).value_or(declared.literal(scope).value_or(~0u));
    return value < std::size(reaches) ? reaches[value] : Reach::Specialized;
  }

  static void raise(Guarantees &guarantees, const std::string &name, Reach reach) {
    if (reach != Reach::Invocation)
      guarantees[name] = std::max(guarantees[name], reach);
  }

  /// Vulkan treats SequentiallyConsistent as AcquireRelease.
  void addOrder(Guarantees &guarantees, Id scope, Id semantics, bool reads, bool writes) const {
    uint32_t bits = constant(semantics).value_or(declared.literal(semantics).value_or(~0u));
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
    for (size_t i = 0; i < inst.operands.size(); ++i) {
      const binary::OperandKind &kind = *inst.operands[i].kind;
      if (kind.name != "MemoryAccess" && kind.name != "ImageOperands")
        continue;
      size_t parameter = i + 1;
      for (uint32_t bit = 1; bit != 0; bit <<= 1) {
        const binary::Enumerant *flag = has(inst.operand(i), bit) ? kind.find(bit) : nullptr;
        if (!flag)
          continue;
        if (flag->name.starts_with("Volatile"))
          raise(guarantees, "Volatile", Reach::Unscoped);
        else if (flag->name.starts_with("NonPrivate"))
          raise(guarantees, "NonPrivate", Reach::Unscoped);
        else if (flag->name.find(writes ? "Available" : "Visible") != std::string_view::npos)
          raise(guarantees, "Coherent", reachOf(inst.operand(parameter)));
        parameter += flag->parameters.size();
      }
    }
  }

  Guarantees guaranteesOf(const Access &access, const Place &place, Id block, uint32_t member,
                          bool writes) const {
    Guarantees guarantees;
    auto isDecorated = [&](Decoration kind) {
      return declared.decoration(place.root, kind) || declared.decoration(block, kind, member);
    };
    const Instruction &inst = *access.inst;
    Semantics memory = memoryOf(declared, place);
    if (isDecorated(Decoration::Volatile))
      raise(guarantees, "Volatile", Reach::Unscoped);
    if (nameContains(inst, "Atomic")) {
      raise(guarantees, "atomicity", within(memory, reachOf(inst.operand(1))));
      raise(guarantees, "Coherent", reachOf(inst.operand(1)));
      addOrder(guarantees, inst.operand(1), inst.operand(2), !writes, writes);
      if (nameContains(inst, "CompareExchange") && !writes)
        addOrder(guarantees, inst.operand(1), inst.operand(3), true, false);
    } else if (!hasVulkanModel && (isDecorated(Decoration::Coherent) ||
                                   declared.storageOf(place.root) == StorageClass::Workgroup)) {
      raise(guarantees, "Coherent", Reach::QueueFamily);
    }
    addOperands(guarantees, inst, writes);
    if (guarantees.contains("Coherent")) {
      guarantees["Coherent"] = within(memory, guarantees["Coherent"]);
      raise(guarantees, "NonPrivate", Reach::Unscoped);
    }
    return guarantees;
  }

  /// Whether NonUniform is on a value or on what it is derived from, and whether an index into an
  /// array of descriptors varies on the way.
  std::pair<bool, bool> findIndexing(Id operand) const {
    bool isNonUniform = false, varies = false;
    std::set<Id> visited;
    for (std::vector<Id> pending = {operand}; !pending.empty();) {
      const Instruction &inst = declared[pending.back()];
      pending.pop_back();
      if (!visited.insert(inst.result).second)
        continue;
      isNonUniform |= declared.decoration(inst.result, Decoration::NonUniform).has_value();
      for (const auto &[source, via] : version.constants.sourcesOf(inst))
        pending.push_back(source);
      Op op = inst.opcode();
      if ((op == Op::OpAccessChain || op == Op::OpInBoundsAccessChain) && inst.operands.size() > 1)
        varies |= declared.isVariable(inst.operand(0)) &&
                  !version.constants.valueOf(inst.operand(1)).isConstant();
      for (size_t i = 0; i < inst.operands.size() && op != Op::OpFunctionCall; ++i) {
        Id type = inst.operands[i].isId() ? declared[inst.operand(i)].type : 0;
        if (declared.isPointer(type) || declared.isHandle(type))
          pending.push_back(inst.operand(i));
      }
    }
    return {isNonUniform, varies};
  }

  void addAccess(const Access &access, const Place &place) {
    StorageClass storage = declared.storageOf(place.root);
    // Loading an image's handle touches no texel.
    if (storage == StorageClass::Function || storage == StorageClass::Private ||
        (access.inst->opcode() == Op::OpLoad && storage == StorageClass::UniformConstant))
      return;
    Operation operation{.object = version.keyOf(place), .name = version.describe(place)};
    if (declared.decoration(place.root, Decoration::Binding) && place.type != 0 &&
        declared.isArray(place.type) && !place.path.empty() && place.path[0] == kAnyIndex)
      if (auto [isNonUniform, varies] = findIndexing(access.operand); varies) {
        Operation use = operation;
        use.kind = "an access to";
        if (isNonUniform)
          raise(use.guarantees, "NonUniform", Reach::Unscoped);
        promises.indexed.insert(std::move(use));
      }

    Id block = place.type;
    size_t depth = 0;
    for (; block != 0 && declared.isArray(block); ++depth)
      block = declared.partType(block, 0);
    bool isStruct = block != 0 && declared[block].opcode() == Op::OpTypeStruct;
    operation.isAtomic = nameContains(*access.inst, "Atomic");
    for (uint32_t member = 0; member < (isStruct ? declared.partCount(block) : 1); ++member)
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
  const Declarations &declared;
  uint32_t memories;
  bool hasVulkanModel = false;
};

} // namespace

uint32_t memoriesOf(const Version &version) {
  uint32_t memories = 0;
  for (const Access *access : version.usedAccesses())
    for (const Place &place : access->places)
      memories |= static_cast<uint32_t>(memoryOf(version.declared, place));
  return memories;
}

Promises promisesOf(const Version &version, uint32_t memories) {
  return Reader(version, memories).promises;
}

} // namespace spvrt::interface
