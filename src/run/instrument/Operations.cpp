#include "run/instrument/Rewrites.h"

#include <algorithm>

namespace spvrt::instrument {
namespace {

Id componentOf(const Index &index, Id type) {
  while (index[type].opcode() == Op::OpTypeVector || index[type].opcode() == Op::OpTypeMatrix)
    type = index[type].operand(0);
  return type;
}

/// Whether any of the first `count` components of a scalar or a vector passes `test`.
template <typename Test>
Id anyComponent(const Index &index, EntryBuilder &editor, Id value, uint32_t count, Test test) {
  Id type = index[value].type, component = componentOf(index, type);
  if (component == type)
    return test(value);
  Id any = 0;
  for (uint32_t part = 0; part < std::min(count, index.length(type)); ++part) {
    Id holds = test(editor.compute(Op::OpCompositeExtract, component, {value, part}));
    any = any ? editor.test(Op::OpLogicalOr, any, holds) : holds;
  }
  return any;
}

/// Flags an integer operand that stands in the relation `op` to `limit`.
void flagOperand(const Index &index, Report &report, Id operand, Op op, uint32_t limit, Kind kind,
                 const char *what) {
  Id type = componentOf(index, index[operand].type);
  auto isBad = [&](uint64_t value) { return op == Op::OpIEqual ? value == limit : value >= limit; };
  bool isFixed = index[operand].opcode() == Op::OpConstant ||
                 index[operand].opcode() == Op::OpConstantComposite;
  if (!index.scalar(type).bits || (isFixed && std::ranges::none_of(index.value(operand), isBad)))
    return;
  EntryBuilder &editor = report.editor;
  Id bound = editor.declare(Op::OpConstant, type,
                            index.scalar(type).bits == 64 ? Words{limit, 0} : Words{limit});
  report.flag(anyComponent(index, editor, operand, UINT32_MAX,
                           [&](Id part) { return editor.test(op, part, bound); }),
              kind, what);
}

bool samplesCube(const Index &index, const Instruction &instruction) {
  if (!instruction.spec->name.starts_with("Image") || instruction.operands.size() < 2)
    return false;
  const Instruction &type = index[index[instruction.operand(0)].type];
  return type.opcode() == Op::OpTypeSampledImage &&
         index[type.operand(0)].operand(1) == word(spv::Dim::Cube);
}

} // namespace

void guardOperations(const Shader &shader, Report &report) {
  const Index &index = shader.index;
  EntryBuilder &editor = report.editor;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      editor.cursor = editor.positionOf(instruction);
      if (op == Op::OpUDiv || op == Op::OpSDiv || (op >= Op::OpUMod && op <= Op::OpSMod)) {
        flagOperand(index, report, instruction.operand(1), Op::OpIEqual, 0, Kind::UndefinedResult,
                    "an integer is divided by zero");
      } else if (op >= Op::OpShiftRightLogical && op <= Op::OpShiftLeftLogical) {
        flagOperand(index, report, instruction.operand(1), Op::OpUGreaterThanEqual,
                    index.scalar(componentOf(index, instruction.type)).bits, Kind::UndefinedResult,
                    "an integer is shifted by its width or more");
      } else if (op == Op::OpVectorExtractDynamic || op == Op::OpVectorInsertDynamic) {
        if (Id type = index[instruction.operand(0)].type; index[type].opcode() == Op::OpTypeVector)
          flagOperand(index, report, instruction.operand(instruction.operands.size() - 1),
                      Op::OpUGreaterThanEqual, index.length(type), Kind::UndefinedResult,
                      "an index into a vector is out of range");
      } else if (samplesCube(index, instruction)) {
        report.flag(anyComponent(index, editor, instruction.operand(1), 3,
                                 [&](Id part) {
                                   return editor.test(
                                       Op::OpLogicalOr,
                                       editor.compute(Op::OpIsNan, editor.boolType(), {part}),
                                       editor.compute(Op::OpIsInf, editor.boolType(), {part}));
                                 }),
                    Kind::UndefinedResult,
                    "a cube map is sampled in a direction that is not finite");
      }
    }
}

bool pinFloats(const Shader &shader, EntryBuilder &editor) {
  constexpr auto kFpFastMathDefault = spv::ExecutionMode(6028); // Older headers lack it.
  const Index &index = shader.index;
  // With that mode a module states its own rules, and may not use NoContraction.
  for (const Instruction &instruction : index.module().instructions())
    if (instruction.opcode() == Op::OpExecutionModeId &&
        instruction.operand(1) == word(kFpFastMathDefault))
      return false;
  auto isFloat = [&](Id type) { return type && index.scalar(componentOf(index, type)).isFloat(); };
  bool hasAny = false;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      bool computes =
          (op >= Op::OpFNegate && op <= Op::OpDot) ||
          (op >= Op::OpConvertFToU && op <= Op::OpQuantizeToF16) ||
          (op >= Op::OpFOrdEqual && op <= Op::OpFUnordGreaterThanEqual) ||
          (instruction.isExtInst() && index[instruction.operand(0)].string(0) == "GLSL.std.450");
      if (!computes || index.decoration(instruction.result, spv::Decoration::FPFastMathMode) ||
          !(isFloat(instruction.type) ||
            isFloat(index[instruction.operand(instruction.isExtInst() ? 2 : 0)].type)))
        continue;
      editor.decorate(instruction.result, spv::Decoration::NoContraction);
      hasAny = true;
    }
  return hasAny;
}

} // namespace spvrt::instrument
