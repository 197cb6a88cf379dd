#include "model/view/Slice.h"
#include "prove/interface/Version.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

using Mode = spv::ExecutionMode;

/// Whether the workgroup size is the shader's own business.
bool isSizeFree(const Version &version, Host host) {
  return host == Host::MayChange && (version.entry.model == spv::ExecutionModel::GLCompute ||
                                     version.entry.model == spv::ExecutionModel::Kernel);
}

/// The default of a scalar constant, whatever value the module was given for it.
std::optional<uint64_t> defaultOf(const Instruction &constant) {
  Op op = constant.opcode();
  if (op == Op::OpConstant || op == Op::OpSpecConstant)
    return constant.number(0);
  if (op == Op::OpConstantTrue || op == Op::OpSpecConstantTrue)
    return 1;
  bool isZero =
      op == Op::OpConstantFalse || op == Op::OpSpecConstantFalse || op == Op::OpConstantNull;
  return isZero ? std::optional(0) : std::nullopt;
}

/// A type or a constant, in words that do not depend on ids.
std::string describeId(const model::Module &declared, Id id) {
  if (declared[id].spec->role == binary::Role::Type)
    return declared.scalarName(id);
  if (auto specId = declared.decoration(id, Decoration::SpecId))
    return formatted("SpecId({})", *specId);
  return declared.value(id).empty() ? std::string(declared[id].spec->name)
                                    : std::to_string(declared.value(id)[0]);
}

bool writes(const Version &version, spv::BuiltIn builtIn) {
  return std::ranges::any_of(version.uses, [&](const Use &use) {
    return use.access->writes && version.builtInOf(use.place) == static_cast<uint32_t>(builtIn);
  });
}

bool calls(const Version &version, const std::function<bool(const Instruction &)> &isWanted) {
  return std::ranges::any_of(
      version.calls, [&](scalar::Value call) { return isWanted(version.instructionOf(call)); });
}

bool usesFloats(const Version &version, uint32_t width) {
  const model::Module &declared = version.declared;
  auto isFloat = [&](Id type) {
    while (type && countParts(declared, type) != 0 && declared[type].opcode() != Op::OpTypeStruct)
      type = declared.element(type);
    return type &&
           (declared.scalar(type) == model::Scalar{model::Scalar::Kind::Float, uint8_t(width)} ||
            declared[type].has(Trait::CooperativeMatrixType));
  };
  return std::ranges::any_of(version.behavior.trace, [&](auto step) {
    const Instruction &instruction = version.instructionOf(step.first);
    bool concernsFloats = isFloat(instruction.type);
    for (size_t index = 0; index < instruction.operands.size(); ++index)
      concernsFloats |=
          instruction.operands[index].isId() && isFloat(declared[instruction.operand(index)].type);
    return concernsFloats && version.isLive(step.second);
  });
}

bool capturesOutputs(const Version &version) {
  std::set<Id> outputs;
  for (const Use &use : version.uses)
    if (version.storageOf(use) == StorageClass::Output)
      outputs.insert(use.place.root);
  return std::ranges::any_of(outputs, [&](Id variable) {
    return std::ranges::any_of(
        model::StageVariable(version.entry, variable).slots,
        [](const model::Slot &slot) { return slot.has(Decoration::Offset); });
  });
}

/// Whether a version has what a mode governs. `owner` declares the ids among the mode's operands.
bool isAffected(const Version &version, const Instruction &mode, const model::Module &owner) {
  auto which = Mode(mode.operand(1));
  auto isAmong = [&](Mode first, Mode last) { return which >= first && which <= last; };
  if (which == Mode::DepthReplacing || isAmong(Mode::DepthGreater, Mode::DepthUnchanged))
    return writes(version, spv::BuiltIn::FragDepth);
  if (which == Mode::StencilRefReplacingEXT ||
      isAmong(Mode::StencilRefUnchangedFrontAMD, Mode::StencilRefLessBackAMD))
    return writes(version, spv::BuiltIn::FragStencilRefEXT);
  if (isAmong(Mode::PixelInterlockOrderedEXT, Mode::ShadingRateInterlockUnorderedEXT))
    return calls(version, [](const Instruction &call) {
      return call.opcode() == Op::OpBeginInvocationInterlockEXT;
    });
  if (isAmong(Mode::DerivativeGroupQuadsNV, Mode::DerivativeGroupLinearNV))
    return calls(version, [](const Instruction &call) {
      return call.has(Trait::TakesDerivatives) || call.has(Trait::QuadOperation);
    });
  if (isAmong(Mode::DenormPreserve, Mode::RoundingModeRTZ))
    return usesFloats(version, mode.operand(2));
  if (which == model::newer::kFPFastMathDefault)
    return usesFloats(version, owner[mode.operand(2)].operand(0));
  return which != Mode::Xfb || capturesOutputs(version);
}

/// The modes of `version` that matter to either version, such as `OutputVertices 3`.
std::map<std::string, Mode> describeModes(const Version &version, const Version &other, Host host) {
  const model::Module &declared = version.declared;
  std::map<std::string, Mode> modes;
  std::vector<Id> sizeIds = version.entry.workgroupSizeIds();
  if (!sizeIds.empty() && !isSizeFree(version, host)) {
    std::string text = "LocalSize";
    for (Id id : sizeIds)
      text += " " + describeId(declared, id);
    modes.emplace(text, Mode::LocalSize);
  }
  for (const Instruction *mode : version.entry.modes) {
    auto which = Mode(mode->operand(1));
    bool isSize = which == Mode::LocalSize || which == Mode::LocalSizeId ||
                  which == Mode::LocalSizeHint || which == Mode::LocalSizeHintId;
    // A geometry shader is invoked once unless it says otherwise.
    if ((isSize && (isSizeFree(version, host) || !sizeIds.empty())) ||
        (which == Mode::Invocations && mode->operand(2) == 1) ||
        (!isAffected(version, *mode, declared) && !isAffected(other, *mode, declared)))
      continue;
    std::string text = enumerantName("ExecutionMode", mode->operand(1));
    for (size_t i = 2; i < mode->operands.size(); ++i)
      text += " " + (mode->operands[i].isId() ? describeId(declared, mode->operand(i))
                                              : std::to_string(mode->operand(i)));
    modes.emplace(text, which);
  }
  return modes;
}

/// The modes that either tessellation stage may declare come in groups, of which a pipeline has at
/// most one each. 0 for any other mode.
int tessellationGroupOf(Mode mode) {
  if (mode >= Mode::SpacingEqual && mode <= Mode::SpacingFractionalOdd)
    return 1;
  if (mode == Mode::VertexOrderCw || mode == Mode::VertexOrderCcw)
    return 2;
  if (mode == Mode::Triangles || mode == Mode::Quads || mode == Mode::Isolines)
    return 3;
  return mode == Mode::PointMode ? 4 : mode == Mode::OutputVertices ? 5 : 0;
}

/// Takes out of `modes` those of a group that `others` has none of.
std::map<std::string, Mode> takeMovable(std::map<std::string, Mode> &modes,
                                        const std::map<std::string, Mode> &others) {
  std::map<std::string, Mode> movable = modes;
  std::erase_if(movable, [&](const auto &own) {
    int group = tessellationGroupOf(own.second);
    return group == 0 || std::ranges::any_of(others, [&](const auto &other) {
             return tessellationGroupOf(other.second) == group;
           });
  });
  std::erase_if(modes, [&](const auto &own) { return movable.contains(own.first); });
  return movable;
}

/// The members of `modes` that `others` lacks, with commas between them.
std::string onlyIn(const std::map<std::string, Mode> &modes,
                   const std::map<std::string, Mode> &others) {
  std::string list;
  for (const auto &[mode, which] : modes)
    if (!others.contains(mode))
      list += (list.empty() ? "" : ", ") + mode;
  return list;
}

std::string memoryModelOf(const Version &version) {
  spv::MemoryModel model = version.declared.memoryModel();
  return model == spv::MemoryModel::Simple ? "GLSL450"
                                           : enumerantName("MemoryModel", uint32_t(model));
}

struct SpecConstant {
  std::string name;
  /// Its type and its default, without the sign of an integer type.
  std::string value;
  bool isUsed = false;
  bool sizesWorkgroup = false;
  /// Those that have this SpecId.
  std::vector<Id> ids;
};

std::map<uint32_t, SpecConstant> specConstantsOf(const Version &version, Host host) {
  const model::Module &declared = version.declared;
  // A constant that is fixed has left no term, and one that bounds an array none that is live.
  std::set<Id> used;
  std::vector<bool> isNeeded;
  if (!version.pair.programs.specIds().empty())
    isNeeded = version.pair.findLive(version.number, true);
  for (scalar::Value value : version.program.preamble)
    if (version.program.operations[value].op == scalar::Op::Specialization &&
        isNeeded[version.pair.graph.atomOf(version.termsOf(value)[0].second)])
      used.insert(version.instructionOf(value).result);
  used.insert(version.program.sizingConstants.begin(), version.program.sizingConstants.end());
  std::vector<Id> sizeIds = version.entry.workgroupSizeIds();
  std::map<uint32_t, SpecConstant> constants;
  for (const Instruction &inst : declared.globals()) {
    auto specId = declared.decoration(inst.result, Decoration::SpecId);
    auto bits = specId ? defaultOf(inst) : std::nullopt;
    if (!bits)
      continue;
    SpecConstant &constant = constants[*specId];
    constant.ids.push_back(inst.result);
    constant.sizesWorkgroup |=
        std::ranges::count(sizeIds, inst.result) != 0 && isSizeFree(version, host);
    if (constant.isUsed)
      continue;
    model::Scalar type = declared.scalar(inst.type);
    constant.name = declared.quotedName(inst.result);
    constant.value = declared[inst.type].opcode() == Op::OpTypeInt
                         ? formatted("int{} {}", type.bits, *bits & type.mask())
                         : formatted("{} {}", declared.scalarName(inst.type), type.toText(*bits));
    constant.isUsed = used.contains(inst.result);
  }
  return constants;
}

/// The host then sets it.
bool isAssumed(const Version &version, uint32_t specId) {
  const model::Premises *premises = version.pair.programs.premises;
  return premises && std::ranges::any_of(premises->inputs, [&](const auto &input) {
           return input && input->kind == model::HostInput::Kind::Constant &&
                  input->number == specId;
         });
}

void compareSpecConstants(const Version &original, const Version &second, Host host,
                          Changes &changes) {
  std::map<uint32_t, SpecConstant> before = specConstantsOf(original, host),
                                   after = specConstantsOf(second, host);
  // A constant counts as used if it sizes any array, but an optimizer may drop one that is dead.
  std::vector<bool> slice;
  auto isInSlice = [&](Id id) -> bool {
    if (slice.empty())
      slice = model::findSlice(original.entry);
    return slice[id];
  };
  for (const auto &[id, constant] : before)
    if (constant.isUsed && !constant.sizesWorkgroup && !after.contains(id) &&
        std::ranges::any_of(constant.ids, isInSlice))
      changes.add(formatted("the specialization constant {}with SpecId {} is not in the second "
                            "version",
                            constant.name, id));
  for (const auto &[id, constant] : after) {
    const SpecConstant &old = before[id];
    if (!constant.isUsed || constant.sizesWorkgroup || old.sizesWorkgroup)
      continue;
    std::string name = formatted("the specialization constant {}with SpecId {}", constant.name, id);
    if (!old.isUsed && !isAssumed(second, id))
      changes.add("only the second version uses " + name);
    else if (old.isUsed && old.value != constant.value)
      changes.add(formatted("{} changes from {} to {}", name, old.value, constant.value));
  }
}

} // namespace

void compareModes(const Version &original, const Version &second, Host host, Changes &changes) {
  std::map<std::string, Mode> before = describeModes(original, second, host),
                              after = describeModes(second, original, host);
  if (model::Model model = original.entry.model;
      host == Host::MayChange &&
      (model == model::Model::TessellationControl || model == model::Model::TessellationEvaluation))
    for (auto [own, other, who] :
         {std::tuple(&before, &after, "original"), std::tuple(&after, &before, "second version")})
      if (std::string list = onlyIn(takeMovable(*own, *other), {}); !list.empty())
        changes.add(formatted("only the {} has the execution mode {}, which the other tessellation "
                              "stage may declare",
                              who, list),
                    Change::Effect::MayHaveMoved);
  std::string lost = onlyIn(before, after), gained = onlyIn(after, before);
  if (!lost.empty() && !gained.empty())
    changes.add(formatted("the execution mode changes from {} to {}", lost, gained));
  else if (before != after)
    changes.add(formatted("the shader {} the execution mode {}{}", lost.empty() ? "gains" : "loses",
                          lost, gained));
  if (memoryModelOf(original) != memoryModelOf(second))
    changes.add(formatted("the memory model changes from {} to {}", memoryModelOf(original),
                          memoryModelOf(second)));
  constexpr uint64_t kGuaranteedSharedBytes = 16384; // The least maxComputeSharedMemorySize.
  if (uint64_t bytes = host == Host::Stays ? second.entry.sharedBytes() : 0;
      bytes > kGuaranteedSharedBytes && bytes > original.entry.sharedBytes())
    changes.add(formatted("shared memory grows from {} to {} bytes, and Vulkan guarantees only {}",
                          original.entry.sharedBytes(), bytes, kGuaranteedSharedBytes));
  compareSpecConstants(original, second, host, changes);
}

} // namespace spvrt::interface
