// Which instructions are left to GL_EXT_spirv_intrinsics. Their operands follow from the grammar.

#include "glsl/prepare/Prepare.h"

#include "support/Format.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

namespace spvrt::glsl {
namespace {

using edit::word;
using spv::Op;

/// The instructions from extensions that SPIRV-Cross knows, besides those of ray queries.
constexpr Op kKnownLater[] = {Op::OpTerminateInvocation,
                              Op::OpSubgroupBallotKHR,
                              Op::OpSubgroupFirstInvocationKHR,
                              Op::OpSubgroupAllKHR,
                              Op::OpSubgroupAnyKHR,
                              Op::OpSubgroupAllEqualKHR,
                              Op::OpSubgroupReadInvocationKHR,
                              Op::OpTraceRayKHR,
                              Op::OpExecuteCallableKHR,
                              Op::OpConvertUToAccelerationStructureKHR,
                              Op::OpIgnoreIntersectionKHR,
                              Op::OpTerminateRayKHR,
                              Op::OpFragmentMaskFetchAMD,
                              Op::OpFragmentFetchAMD,
                              Op::OpEmitMeshTasksEXT,
                              Op::OpSetMeshOutputsEXT,
                              Op::OpReportIntersectionKHR,
                              Op::OpIgnoreIntersectionNV,
                              Op::OpTerminateRayNV,
                              Op::OpTraceNV,
                              Op::OpExecuteCallableNV,
                              Op::OpBeginInvocationInterlockEXT,
                              Op::OpEndInvocationInterlockEXT,
                              Op::OpDemoteToHelperInvocation,
                              Op::OpIsHelperInvocationEXT,
                              Op::OpAtomicFAddEXT};

/// The ranges are those that SPIRV-Cross has implemented as a whole. Later additions lie outside
/// them.
bool isKnown(const Inst &inst) {
  Op op = inst.opcode;
  if (op <= Op::OpCopyLogical)
    return op < Op::OpGroupAll || op > Op::OpGroupSMax;
  return (op >= Op::OpRayQueryInitializeKHR && op <= Op::OpRayQueryGetIntersectionTypeKHR) ||
         (op >= Op::OpRayQueryGetRayTMinKHR &&
          op <= Op::OpRayQueryGetIntersectionWorldToObjectKHR) ||
         std::ranges::count(kKnownLater, op) > 0;
}

class Chooser {
public:
  explicit Chooser(PreparedModule &editor)
      : editor(editor),
        hasMemoryModel(editor.given.hasCapability(spv::Capability::VulkanMemoryModel)) {
    for (const Inst &inst : editor.code)
      if (inst.has(Trait::ComparesDepth))
        std::ranges::copy(descriptorsOf(inst.operands[0]), std::inserter(compared, compared.end()));
  }

  bool isNeededFor(const Inst &inst) const {
    Op op = inst.opcode;
    if (!isKnown(inst))
      return true;
    if (op == Op::OpLoad || op == Op::OpStore || op == Op::OpCopyMemory)
      return hasOrderedAccess(inst);
    if (inst.has(Trait::Atomic))
      return !isPlainAtomic(inst);
    if (op == Op::OpControlBarrier || op == Op::OpMemoryBarrier)
      return hasMemoryModel || !isPlainBarrier(inst);
    if (inst.has(Trait::ImageOperation))
      return hasOddImageOperands(inst) || readsShadowImage(inst);
    if (inst.has(Trait::ReducesSubgroup) &&
        inst.operands[1] > word(spv::GroupOperation::ClusteredReduce))
      return true;
    return isInexact(inst) || changesWidthOddly(inst) || hasOddIntegers(inst) ||
           computesWithForeignType(inst);
  }

  bool isPlainAtomic(const Inst &inst) const {
    Op op = inst.opcode;
    const Inst &type = editor.definition(editor.pointeeOf(inst.operands[0]));
    const Inst &texel = editor.definition(inst.operands[0]);
    bool isMultisampled = texel.opcode == Op::OpImageTexelPointer &&
                          editor.definition(editor.pointeeOf(texel.operands[0])).operands[4] != 0;
    if (ordersByOtherSign(editor, inst) || isMultisampled)
      return false;
    // GLSL's plain functions are relaxed, at the scope of the device.
    return !hasMemoryModel && op != Op::OpAtomicLoad && op != Op::OpAtomicStore &&
           type.opcode != Op::OpTypeVector && editor.valueOf(inst.operands[1]) &&
           (editor.valueOf(inst.operands[2]).value_or(kOrderings) & kOrderings) == 0;
  }

private:
  static constexpr uint32_t kOrderings = 0x1E;

  /// Whether SPIRV-Cross has functions that are at least as strong.
  bool isPlainBarrier(const Inst &inst) const {
    constexpr uint32_t kKnownSemantics = kOrderings | 0xDC0;
    return std::ranges::all_of(inst.operands,
                               [&](Id id) { return editor.valueOf(id).has_value(); }) &&
           (*editor.valueOf(inst.operands.back()) & ~kKnownSemantics) == 0 &&
           (editor.entry.model == spv::ExecutionModel::GLCompute ||
            inst.opcode == Op::OpMemoryBarrier ||
            editor.valueOf(inst.operands[0]) == word(spv::Scope::Workgroup));
  }

  /// Volatile, or part of the Vulkan memory model; or a copy that GLSL has no assignment for.
  bool hasOrderedAccess(const Inst &inst) const {
    const Inst &type = editor.definition(editor.pointeeOf(inst.operands[0]));
    if (inst.opcode == Op::OpCopyMemory && type.opcode == Op::OpTypeArray &&
        !editor.valueOf(type.operands[1]))
      return true;
    spv::StorageClass storage = editor.storageOf(inst.operands[0]);
    return hasOrderingOperands(inst) && storage != spv::StorageClass::UniformConstant &&
           storage != spv::StorageClass::Input;
  }

  bool hasOddImageOperands(const Inst &inst) const {
    using enum spv::ImageOperandsMask;
    const Inst *image = &editor.typeOf(inst.operands[0]);
    if (image->opcode == Op::OpTypeSampledImage)
      image = &editor.definition(image->operands[0]);
    if (image->opcode != Op::OpTypeImage || inst.opcode == Op::OpImage)
      return false;
    uint32_t mask = 0;
    for (size_t at = inst.operands.size(); at-- > 0;)
      mask = std::ranges::count(inst.ids, at) == 0 ? inst.operands[at] : mask;
    bool hasLod = mask & (word(Bias) | word(Lod)),
         hasOffset = mask & (word(ConstOffset) | word(Offset));
    bool isLayered = image->operands[3] || spv::Dim(image->operands[1]) == spv::Dim::Cube;
    return (mask & (word(MakeTexelAvailable) | word(MakeTexelVisible) | word(NonPrivateTexel) |
                    word(VolatileTexel))) ||
           (inst.has(Trait::Gathers) && hasLod) || (image->operands[4] && hasOffset) ||
           (inst.has(Trait::ComparesDepth) && hasLod && isLayered) ||
           (image->operands[5] == 2 && hasLod) ||
           editor.scalarOf(image->operands[0]).operands[0] == 64;
  }

  /// The variables or parameters that an image and its sampler come from.
  Words descriptorsOf(Id image) const {
    Words found{image};
    if (const Inst &made = editor.definition(image); made.opcode == Op::OpSampledImage)
      found = made.operands;
    for (Id &id : found)
      while (editor.definition(id).opcode == Op::OpLoad ||
             editor.definition(id).opcode == Op::OpCopyObject ||
             editor.definition(id).has(Trait::PlainAccessChain))
        id = editor.definition(id).operands[0];
    return found;
  }

  /// GLSL samples a shadow sampler only with a reference.
  bool readsShadowImage(const Inst &inst) const {
    const Inst &type = editor.typeOf(inst.operands[0]);
    return type.opcode == Op::OpTypeSampledImage && inst.has(Trait::ImageAccess) &&
           !inst.has(Trait::ComparesDepth) && inst.opcode != Op::OpImageQueryLod &&
           (editor.definition(type.operands[0]).operands[2] == 1 ||
            std::ranges::any_of(descriptorsOf(inst.operands[0]),
                                [&](Id id) { return compared.contains(id); }));
  }

  /// GLSL's functions for these take integers of 32 bits and of one signedness.
  bool hasOddIntegers(const Inst &inst) const {
    bool isLdexp = inst.opcode == Op::OpExtInst && inst.operands[1] == GLSLstd450Ldexp &&
                   editor.definition(inst.operands[0]).string(0) == "GLSL.std.450";
    if (!isLdexp && (inst.opcode < Op::OpIAddCarry || inst.opcode > Op::OpSMulExtended))
      return false;
    Id type = editor.definition(inst.operands.back()).type;
    const Words &format = editor.scalarOf(type).operands;
    return !editor.isLongVector(type) &&
           (format[0] != 32 || (!isLdexp && format[1] != (inst.opcode == Op::OpSMulExtended)));
  }

  /// SPIRV-Cross replaces these with formulas that give other results for some operands.
  bool isInexact(const Inst &inst) const {
    if (inst.opcode != Op::OpExtInst)
      return (inst.opcode == Op::OpFRem || inst.opcode == Op::OpSRem ||
              inst.opcode == Op::OpQuantizeToF16) &&
             !editor.isLongVector(inst.type);
    std::string_view set = editor.definition(inst.operands[0]).string(0);
    uint32_t which = inst.operands[1];
    if (set != "GLSL.std.450")
      return !set.starts_with("SPV_AMD_") && !binary::isNonSemanticSet(set);
    return (which == GLSLstd450NMin || which == GLSLstd450NMax || which == GLSLstd450NClamp) &&
           !editor.isLongVector(inst.type);
  }

  /// Shifts of narrow integers, and casts that change the count of components.
  bool changesWidthOddly(const Inst &inst) const {
    if ((!inst.has(Trait::Shifts) && inst.opcode != Op::OpBitcast) ||
        editor.isLongVector(inst.type))
      return false;
    const Inst &result = editor.scalarOf(inst.type);
    const Inst &operand = editor.scalarOf(editor.definition(inst.operands.back()).type);
    return result.opcode != Op::OpTypePointer && operand.opcode != Op::OpTypePointer &&
           result.operands[0] != operand.operands[0];
  }

  bool computesWithForeignType(const Inst &inst) const {
    Op op = inst.opcode;
    bool movesOnly = op == Op::OpPhi || op == Op::OpUndef || op == Op::OpFunctionCall ||
                     op == Op::OpFunction || op == Op::OpFunctionParameter ||
                     op == Op::OpReturnValue || op == Op::OpVariable ||
                     inst.has(Trait::MovesComponents);
    auto isForeign = [&](Id type) { return type != 0 && editor.isForeign(type); };
    // glslang takes the constructor of an array of matrices for that of one matrix.
    if (op == Op::OpCompositeConstruct && editor.definition(inst.type).opcode == Op::OpTypeArray)
      return isForeign(editor.definition(inst.type).operands[0]);
    return !movesOnly && (isForeign(inst.type) || std::ranges::any_of(inst.ids, [&](uint16_t at) {
                            return isForeign(editor.definition(inst.operands[at]).type);
                          }));
  }

  PreparedModule &editor;
  bool hasMemoryModel;
  /// The images and samplers that a depth is compared through.
  std::set<Id> compared;
};

/// SPIRV-Cross's analyses know what a call may do to its arguments, and whether its function is
/// pure.
Id addEmptyFunction(PreparedModule &editor, const Words &arguments, bool isPure) {
  Words signature{editor.type(Op::OpTypeVoid)};
  for (Id argument : arguments)
    signature.push_back(editor.definition(argument).type);
  editor.cursor = editor.code.end();
  Id function =
      editor.compute(Op::OpFunction, signature[0], {0, editor.type(Op::OpTypeFunction, signature)});
  for (Id type : WordSpan(signature).subspan(1))
    editor.compute(Op::OpFunctionParameter, type, {});
  editor.label(editor.newId());
  if (!isPure)
    editor.emit(Op::OpMemoryBarrier, {editor.constant(1), editor.constant(0)});
  editor.emit(Op::OpReturn);
  editor.emit(Op::OpFunctionEnd);
  return function;
}

Result<Intrinsic> describe(PreparedModule &editor, const Inst &inst, Words &arguments) {
  Intrinsic intrinsic{formatted("spvOp{}", inst.spec().name),
                      formatted("id = {}", word(inst.opcode)),
                      {},
                      inst.spec().isPure};
  SPVRT_TRY(chooseNativeCall(editor, inst, intrinsic));
  if (intrinsic.native) {
    std::ranges::copy_if(intrinsic.native->ids, std::back_inserter(arguments), [&](Id id) {
      return editor.definition(id).type != 0 && id != inst.result;
    });
    return intrinsic;
  }

  size_t first = 0;
  if (inst.opcode == Op::OpExtInst) {
    first = 2;
    std::string_view name = editor.definition(inst.operands[0]).string(0);
    const binary::InstructionSet *set = binary::findExtendedSet(name);
    const binary::InstructionSpec *spec = set ? set->find(inst.operands[1]) : nullptr;
    if (!spec)
      return unsayable(formatted("the instructions of {}", name));
    intrinsic = {formatted("spv{}{}", set->prefix, spec->name),
                 formatted("set = \"{}\", id = {}", name, inst.operands[1]),
                 {},
                 spec->isPure};
  }
  if (inst.spec().role == binary::Role::Terminator)
    return unsayable(formatted("Op{}, which ends a block", inst.spec().name));
  if (inst.type != 0 && editor.definition(inst.type).opcode == Op::OpTypePointer &&
      editor.storageOf(inst.result) != spv::StorageClass::PhysicalStorageBuffer)
    return unsayable(formatted("Op{}, which gives a pointer", inst.spec().name));
  if (inst.type != 0 && editor.definition(inst.type).opcode == Op::OpTypeArray &&
      !editor.valueOf(editor.definition(inst.type).operands[1]))
    return unsayable(
        formatted("Op{}, which gives an array whose length can be specialized", inst.spec().name));
  for (size_t at = first; at < inst.operands.size(); ++at) {
    bool isId = std::ranges::count(inst.ids, at) > 0;
    intrinsic.literals.push_back(isId ? std::nullopt : std::optional(inst.operands[at]));
    if (!isId)
      continue;
    const Inst &operand = editor.definition(arguments.emplace_back(inst.operands[at]));
    if (operand.type == 0 || operand.opcode == Op::OpFunction)
      return unsayable(formatted("Op{} with a type or a function as an operand", inst.spec().name));
    if (editor.isLongVector(operand.type))
      return unsayable(formatted("Op{} on a long vector", inst.spec().name));
  }
  return intrinsic;
}

} // namespace

Result<> callIntrinsics(PreparedModule &editor) {
  Chooser chooser(editor);
  std::vector<Inst *> chosen;
  for (Inst &inst : editor.code)
    if (editor.natives.contains(inst.result) || editor.unfolded.contains(inst.result) ||
        chooser.isNeededFor(inst))
      chosen.push_back(&inst);
  for (Inst *inst : chosen) {
    Words arguments;
    Result<Intrinsic> intrinsic = describe(editor, *inst, arguments);
    if (!intrinsic)
      return intrinsic.error();
    Id function = addEmptyFunction(editor, arguments, intrinsic->isPure);
    editor.directions.intrinsics[function] = std::move(*intrinsic);
    arguments.insert(arguments.begin(), function);
    *inst = {Op::OpFunctionCall, inst->type ? inst->type : editor.type(Op::OpTypeVoid),
             inst->result ? inst->result : editor.newId(), arguments};
  }
  return {};
}

} // namespace spvrt::glsl
