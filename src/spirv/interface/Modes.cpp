#include "spirv/interface/Slots.h"
#include "support/Format.h"

#include <algorithm>
#include <bit>

namespace spvrt::interface {
namespace {

using Mode = spv::ExecutionMode;

/// Whether the workgroup size is the shader's own business.
bool isSizeFree(const Version &version, Host host) {
  return host == Host::MayChange && (version.model == spv::ExecutionModel::GLCompute ||
                                     version.model == spv::ExecutionModel::Kernel);
}

std::vector<const Instruction *> modesOf(const Version &version) {
  std::vector<const Instruction *> modes;
  for (const Instruction &inst : version.declared.module.instructions())
    if ((inst.opcode() == Op::OpExecutionMode || inst.opcode() == Op::OpExecutionModeId) &&
        inst.operand(0) == version.code.entryFunction)
      modes.push_back(&inst);
  return modes;
}

/// The constants that give the workgroup size; none if literals do.
std::vector<Id> workgroupSizeIds(const Version &version) {
  const Declarations &declared = version.declared;
  for (const Instruction &inst : declared.module.instructions())
    if (nameContains(inst, "ConstantComposite") &&
        declared.decoration(inst.result, Decoration::BuiltIn) ==
            static_cast<uint32_t>(spv::BuiltIn::WorkgroupSize))
      return inst.operands.size() == 1 ? std::vector<Id>(3, inst.operand(0)) // It is replicated.
                                       : operandsFrom(inst, 0);
  for (const Instruction *mode : modesOf(version))
    if (Mode(mode->operand(1)) == Mode::LocalSizeId)
      return operandsFrom(*mode, 2);
  return {};
}

/// A type or a constant, in words that do not depend on ids.
std::string describeId(const Declarations &declared, Id id) {
  if (declared[id].spec->role == binary::Role::Type)
    return declared.scalarName(id);
  if (auto specId = declared.decoration(id, Decoration::SpecId))
    return formatted("SpecId({})", *specId);
  auto value = declared.literal(id);
  return value ? std::to_string(*value) : std::string(declared[id].spec->name);
}

bool writes(const Version &version, spv::BuiltIn builtIn) {
  for (const Access *access : version.usedAccesses())
    for (const Place &place : access->places)
      if (access->writes && version.builtInOf(place) == static_cast<uint32_t>(builtIn))
        return true;
  return false;
}

bool usesFloats(const Version &version, uint32_t width) {
  return std::ranges::any_of(version.used.instructions, [&](const Instruction *inst) {
    return inst->opcode() == Op::OpTypeFloat && inst->operand(0) == width;
  });
}

bool capturesOutputs(const Version &version) {
  const Declarations &declared = version.declared;
  for (const Place &place : version.touchedPlaces())
    if (declared[place.root].opcode() == Op::OpVariable &&
        declared.storageOf(place.root) == StorageClass::Output)
      for (const Slot &slot : slotsOf(version, place.root))
        for (const std::string &trait : slot.traits)
          if (trait.starts_with("Offset"))
            return true;
  return false;
}

/// Whether a version has what a mode governs. `owner` declares the ids among the mode's operands.
bool isAffected(const Version &version, const Instruction &mode, const Declarations &owner) {
  std::string name = enumerantName("ExecutionMode", mode.operand(1));
  if (name.starts_with("Depth"))
    return writes(version, spv::BuiltIn::FragDepth);
  if (name.starts_with("StencilRef"))
    return writes(version, spv::BuiltIn::FragStencilRefEXT);
  if (name.find("Interlock") != std::string::npos)
    return version.uses("InvocationInterlock");
  if (name.starts_with("DerivativeGroup"))
    return version.uses("DPd") || version.uses("Fwidth") || version.uses("ImplicitLod") ||
           version.uses("QueryLod") || version.uses("Quad") || version.uses("Footprint");
  if (Mode(mode.operand(1)) >= Mode::DenormPreserve &&
      Mode(mode.operand(1)) <= Mode::RoundingModeRTZ)
    return usesFloats(version, mode.operand(2));
  if (name == "FPFastMathDefault")
    return usesFloats(version, owner[mode.operand(2)].operand(0));
  if (name == "Xfb")
    return capturesOutputs(version);
  return true;
}

/// The modes of `version` that matter to either version, such as `OutputVertices 3`.
std::set<std::string> describeModes(const Version &version, const Version &other, Host host) {
  const Declarations &declared = version.declared;
  std::set<std::string> modes;
  std::vector<Id> sizeIds = workgroupSizeIds(version);
  if (!sizeIds.empty() && !isSizeFree(version, host)) {
    std::string text = "LocalSize";
    for (Id id : sizeIds)
      text += " " + describeId(declared, id);
    modes.insert(text);
  }
  for (const Instruction *mode : modesOf(version)) {
    std::string text = enumerantName("ExecutionMode", mode->operand(1));
    if ((text.starts_with("LocalSize") && (isSizeFree(version, host) || !sizeIds.empty())) ||
        (!isAffected(version, *mode, declared) && !isAffected(other, *mode, declared)))
      continue;
    for (size_t i = 2; i < mode->operands.size(); ++i)
      text += " " + (mode->operands[i].isId() ? describeId(declared, mode->operand(i))
                                              : std::to_string(mode->operand(i)));
    // A geometry shader is invoked once unless it says otherwise.
    if (text != "Invocations 1")
      modes.insert(text);
  }
  return modes;
}

/// The members of `modes` that `others` lacks, with commas between them.
std::string onlyIn(const std::set<std::string> &modes, const std::set<std::string> &others) {
  std::string list;
  for (const std::string &mode : modes)
    if (!others.contains(mode))
      list += (list.empty() ? "" : ", ") + mode;
  return list;
}

std::string memoryModelOf(const Version &version) {
  for (const Instruction &inst : version.declared.module.instructions())
    if (inst.opcode() == Op::OpMemoryModel &&
        spv::MemoryModel(inst.operand(1)) != spv::MemoryModel::Simple)
      return enumerantName("MemoryModel", inst.operand(1));
  return "GLSL450";
}

struct SpecConstant {
  std::string name;
  /// Its type and its default, without the sign of an integer type.
  std::string value;
  bool isUsed = false;
  bool sizesWorkgroup = false;
};

std::map<uint32_t, SpecConstant> specConstantsOf(const Version &version, Host host) {
  const Declarations &declared = version.declared;
  std::vector<Id> sizeIds = workgroupSizeIds(version);
  std::map<uint32_t, SpecConstant> constants;
  for (const Instruction &inst : declared.module.instructions()) {
    auto specId = declared.decoration(inst.result, Decoration::SpecId);
    auto bits = specId ? declared.literal(inst.result) : std::nullopt;
    if (!bits)
      continue;
    SpecConstant &constant = constants[*specId];
    bool isSize = std::ranges::count(sizeIds, inst.result) != 0;
    constant.sizesWorkgroup |= isSize && isSizeFree(version, host);
    if (constant.isUsed)
      continue;
    std::string type = declared.scalarName(inst.type);
    constant.name = declared.quotedName(inst.result);
    constant.value = type == "float32"
                         ? formatted("{} {}", type, std::bit_cast<float>(inst.operand(0)))
                         : formatted("{} {}", type.substr(type.starts_with("uint")), *bits);
    constant.isUsed = isSize || version.used.instructions.contains(&inst);
  }
  return constants;
}

void compareSpecConstants(const Version &original, const Version &second, Host host,
                          Changes &changes) {
  std::map<uint32_t, SpecConstant> before = specConstantsOf(original, host),
                                   after = specConstantsOf(second, host);
  for (const auto &[id, constant] : before)
    if (constant.isUsed && !constant.sizesWorkgroup && !after.contains(id))
      changes.add(formatted("the specialization constant {}with SpecId {} is not in the second "
                            "version",
                            constant.name, id));
  for (const auto &[id, constant] : after) {
    const SpecConstant &old = before[id];
    if (!constant.isUsed || constant.sizesWorkgroup || old.sizesWorkgroup)
      continue;
    std::string name = formatted("the specialization constant {}with SpecId {}", constant.name, id);
    if (!old.isUsed)
      changes.add("only the second version uses " + name);
    else if (old.value != constant.value)
      changes.add(formatted("{} changes from {} to {}", name, old.value, constant.value));
  }
}

} // namespace

void compareModes(const Version &original, const Version &second, Host host, Changes &changes) {
  std::set<std::string> before = describeModes(original, second, host),
                        after = describeModes(second, original, host);
  std::string lost = onlyIn(before, after), gained = onlyIn(after, before);
  if (!lost.empty() && !gained.empty())
    changes.add(formatted("the execution mode changes from {} to {}", lost, gained));
  else if (before != after)
    changes.add(formatted("the shader {} the execution mode {}{}", lost.empty() ? "gains" : "loses",
                          lost, gained));
  if (memoryModelOf(original) != memoryModelOf(second))
    changes.add(formatted("the memory model changes from {} to {}", memoryModelOf(original),
                          memoryModelOf(second)));
  compareSpecConstants(original, second, host, changes);
}

} // namespace spvrt::interface
