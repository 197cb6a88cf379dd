#include "glsl/prepare/Prepare.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using spv::Op;
using Mode = spv::ExecutionMode;

/// The modes that SPIRV-Cross writes, or that glslang derives from the code.
constexpr std::string_view kKnownModes =
    "Invocations SpacingEqual SpacingFractionalEven SpacingFractionalOdd VertexOrderCw "
    "VertexOrderCcw "
    "OriginUpperLeft EarlyFragmentTests PointMode DepthReplacing DepthGreater DepthLess LocalSize "
    "LocalSizeId InputPoints InputLines InputLinesAdjacency Triangles InputTrianglesAdjacency "
    "Quads "
    "Isolines OutputVertices OutputPoints OutputLineStrip OutputTriangleStrip PostDepthCoverage "
    "OutputLinesEXT OutputPrimitivesEXT OutputTrianglesEXT OutputLinesNV OutputPrimitivesNV "
    "OutputTrianglesNV PixelInterlockOrderedEXT PixelInterlockUnorderedEXT "
    "SampleInterlockOrderedEXT "
    "SampleInterlockUnorderedEXT Xfb StencilRefReplacingEXT";

constexpr uint32_t kAllowContract = 0x10000;
/// NotNaN, NotInf and NSZ.
constexpr uint32_t kIgnoresSpecialValues = 7;

/// `operands` are the mode and its numbers.
void declareMode(PreparedModule &editor, WordSpan operands, bool takesIds = false) {
  std::string_view name = nameOf("ExecutionMode", operands[0]);
  std::vector<std::string> &declarations = editor.directions.declarations;
  if (Mode(operands[0]) == Mode::DerivativeGroupQuadsNV) {
    declarations.emplace_back("layout(derivative_group_quadsKHR) in;");
  } else if (Mode(operands[0]) == Mode::DerivativeGroupLinearNV) {
    declarations.emplace_back("layout(derivative_group_linearKHR) in;");
  } else if (name == "TileShadingRateQCOM") { // It takes the place of the workgroup size.
    editor.directions.extensions.insert("GL_QCOM_tile_shading");
    declarations.push_back(formatted(
        "layout(shading_rate_xQCOM = {}, shading_rate_yQCOM = {}, shading_rate_zQCOM = {}) in;",
        operands[1], operands[2], operands[3]));
  } else if (!isAmong(name, kKnownModes) ||
             // glslang takes the layout of patches only in an evaluation shader.
             (editor.entry.model == spv::ExecutionModel::TessellationControl &&
              name != "OutputVertices") ||
             (editor.entry.model == spv::ExecutionModel::TessellationEvaluation &&
              name == "OutputVertices")) {
    std::string text = formatted("spirv_execution_mode{}({}", takesIds ? "_id" : "", kNeeds);
    for (uint32_t operand : operands)
      text += formatted(", {}", operand);
    declarations.push_back(formatted("{}); // {}", text, name));
  }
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
        inst.has(Trait::FloatArithmetic))
      editor.decorate(inst.result, spv::Decoration::NoContraction);
}

} // namespace

Result<> declareExecutionModes(PreparedModule &editor) {
  auto has = [&](Mode mode) { return editor.entry.mode(mode).has_value(); };
  if (editor.entry.model == spv::ExecutionModel::TessellationEvaluation && !has(Mode::Triangles) &&
      !has(Mode::Quads) && !has(Mode::Isolines))
    return unsayable("an evaluation shader that leaves its domain to the control shader");
  // From SPIR-V 1.6, glslang compiles `discard` to a demotion.
  editor.directions.terminatesOnDiscard = std::ranges::any_of(editor.code, [&](const Inst &inst) {
    return inst.opcode == Op::OpTerminateInvocation ||
           (inst.opcode == Op::OpKill && editor.version >= 0x10600);
  });
  for (const model::Instruction *mode : editor.entry.modes) {
    const Inst &inst = *editor.positionOf(*mode);
    if (Mode(inst.operands[1]) == newer::kFPFastMathDefault) {
      declareFastMathDefault(editor, inst.operands[2], inst.operands[3]);
      continue;
    }
    Words operands(inst.operands.begin() + 1, inst.operands.end());
    bool takesIds = inst.opcode == Op::OpExecutionModeId && Mode(operands[0]) != Mode::LocalSizeId;
    for (size_t at = 1; takesIds && at < operands.size(); ++at) {
      if (!editor.valueOf(operands[at]))
        return unsayable(formatted("the mode {} with a specialized operand",
                                   nameOf("ExecutionMode", operands[0])));
      operands[at] = *editor.valueOf(operands[at]);
    }
    declareMode(editor, operands, takesIds);
  }
  return {};
}

void declareWorkgroupDefaults(PreparedModule &editor) {
  std::vector<Id> sizes = editor.entry.workgroupSizeIds();
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const Inst &size = editor.definition(sizes[axis]);
    if (size.opcode == Op::OpSpecConstant && size.operands[0] > 1)
      editor.directions.declarations.push_back(std::string("layout(local_size_") + "xyz"[axis] +
                                               " = " + std::to_string(size.operands[0]) + ") in;");
  }
}

} // namespace spvrt::glsl
