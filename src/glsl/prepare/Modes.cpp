#include "glsl/prepare/Prepare.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using spv::Op;
using Mode = spv::ExecutionMode;
using spv::Capability;

struct DroppedMode {
  Mode mode;
  const char *extension;
  Capability capability;
};

constexpr DroppedMode kDroppedModes[] = {
    {Mode::DenormPreserve, "SPV_KHR_float_controls", Capability::DenormPreserve},
    {Mode::DenormFlushToZero, "SPV_KHR_float_controls", Capability::DenormFlushToZero},
    {Mode::SignedZeroInfNanPreserve, "SPV_KHR_float_controls",
     Capability::SignedZeroInfNanPreserve},
    {Mode::RoundingModeRTE, "SPV_KHR_float_controls", Capability::RoundingModeRTE},
    {Mode::RoundingModeRTZ, "SPV_KHR_float_controls", Capability::RoundingModeRTZ},
    {Mode::SubgroupUniformControlFlowKHR, "SPV_KHR_subgroup_uniform_control_flow",
     Capability::Shader},
    // By number, as older headers lack them: MaximallyReconvergesKHR, and the two of
    // QuadControlKHR.
    {Mode(6023), "SPV_KHR_maximal_reconvergence", Capability::Shader},
    {Mode(5088), "SPV_KHR_quad_control", Capability(5087)},
    {Mode(5089), "SPV_KHR_quad_control", Capability(5087)},
};

constexpr uint32_t kFpFastMathDefault = 6028;
constexpr uint32_t kAllowContract = 0x10000;
/// NotNaN, NotInf and NSZ.
constexpr uint32_t kIgnoresSpecialValues = 7;

/// `operands` are the mode and its literals.
void declareMode(PreparedModule &editor, WordSpan operands) {
  if (Mode(operands[0]) == Mode::DerivativeGroupQuadsNV)
    editor.directions.declarations.emplace_back("layout(derivative_group_quadsKHR) in;");
  if (Mode(operands[0]) == Mode::DerivativeGroupLinearNV)
    editor.directions.declarations.emplace_back("layout(derivative_group_linearKHR) in;");
  const DroppedMode *known =
      std::ranges::find(kDroppedModes, Mode(operands[0]), &DroppedMode::mode);
  if (known == std::end(kDroppedModes))
    return;
  std::string text = std::string("spirv_execution_mode(extensions = [\"") + known->extension +
                     "\"], capabilities = [" +
                     std::to_string(static_cast<uint32_t>(known->capability)) + "]";
  for (uint32_t operand : operands)
    text += ", " + std::to_string(operand);
  const binary::Enumerant *name = binary::operandKind("ExecutionMode").find(operands[0]);
  editor.directions.declarations.push_back(text + "); // " + std::string(name->name));
}

/// GLSL cannot name a type in an execution mode, so this states the nearest older guarantees.
void declareFastMathDefault(PreparedModule &editor, Id type, Id flagsConstant) {
  const Words &value = editor.definition(flagsConstant).operands;
  uint32_t flags = value.empty() ? 0 : value[0];
  if ((flags & kIgnoresSpecialValues) != kIgnoresSpecialValues)
    declareMode(editor, Words{static_cast<uint32_t>(Mode::SignedZeroInfNanPreserve),
                              editor.definition(type).operands[0]});
  if ((flags & kAllowContract) != 0)
    return;
  for (const Inst &inst : editor.code)
    if (inst.type != 0 && editor.scalarOf(inst.type).result == type &&
        inst.opcode >= Op::OpFNegate && inst.opcode <= Op::OpDot)
      editor.decorate(inst.result, spv::Decoration::NoContraction);
}

bool isModeOfEntry(const PreparedModule &editor, const Inst &inst) {
  return (inst.opcode == Op::OpExecutionMode || inst.opcode == Op::OpExecutionModeId) &&
         inst.operands[0] == editor.entryFunction;
}

} // namespace

void declareExecutionModes(PreparedModule &editor) {
  for (const Inst &inst : editor.globals) {
    if (!isModeOfEntry(editor, inst))
      continue;
    if (inst.operands[1] == kFpFastMathDefault)
      declareFastMathDefault(editor, inst.operands[2], inst.operands[3]);
    else
      declareMode(editor, WordSpan(inst.operands).subspan(1));
  }
}

void declareWorkgroupDefaults(PreparedModule &editor) {
  WordSpan sizes;
  for (const Inst &inst : editor.globals) {
    // The built-in constant comes later in a module than the mode, and overrides it.
    if (isModeOfEntry(editor, inst) && Mode(inst.operands[1]) == Mode::LocalSizeId)
      sizes = WordSpan(inst.operands).subspan(2);
    else if (inst.opcode == Op::OpSpecConstantComposite &&
             editor.decoration(inst.result, spv::Decoration::BuiltIn) ==
                 static_cast<uint32_t>(spv::BuiltIn::WorkgroupSize))
      sizes = inst.operands;
  }
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const Inst &size = editor.definition(sizes[axis]);
    if (size.opcode == Op::OpSpecConstant && size.operands[0] > 1)
      editor.directions.declarations.push_back(std::string("layout(local_size_") + "xyz"[axis] +
                                               " = " + std::to_string(size.operands[0]) + ") in;");
  }
}

} // namespace spvrt::glsl
