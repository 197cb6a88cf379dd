#include "run/instrument/Rewrites.h"

#include <algorithm>

namespace spvrt::instrument {
namespace {

bool samplesCube(const Index &index, const Instruction &instruction) {
  if (!instruction.spec->name.starts_with("Image") || instruction.operands.size() < 2)
    return false;
  const Instruction &type = index[index[instruction.operand(0)].type];
  return type.opcode() == Op::OpTypeSampledImage &&
         index[type.operand(0)].operand(1) == word(spv::Dim::Cube);
}

class OperationGuard {
public:
  OperationGuard(const Index &index, Report &report, bool replacesResults)
      : index(index), report(report), editor(report.editor), replacesResults(replacesResults) {}

  void visit(const Instruction &instruction) {
    Op op = instruction.opcode();
    editor.cursor = editor.positionOf(instruction);
    if (op == Op::OpUDiv || op == Op::OpSDiv || (op >= Op::OpUMod && op <= Op::OpSMod)) {
      flag(instruction, testOperand(instruction.operand(1), Op::OpIEqual, 0),
           "an integer is divided by zero");
    } else if (op >= Op::OpShiftRightLogical && op <= Op::OpShiftLeftLogical) {
      flag(instruction,
           testOperand(instruction.operand(1), Op::OpUGreaterThanEqual,
                       index.scalar(index.component(instruction.type)).bits),
           "an integer is shifted by its width or more");
    } else if (op == Op::OpVectorExtractDynamic || op == Op::OpVectorInsertDynamic) {
      if (Id type = index[instruction.operand(0)].type; index[type].opcode() == Op::OpTypeVector)
        flag(instruction,
             testOperand(instruction.operand(instruction.operands.size() - 1),
                         Op::OpUGreaterThanEqual, index.length(type)),
             "an index into a vector is out of range");
    } else if (samplesCube(index, instruction)) {
      Words tests;
      for (Id part : componentsOf(instruction.operand(1), 3))
        for (Op test : {Op::OpIsNan, Op::OpIsInf})
          tests.push_back(editor.compute(test, editor.boolType(), {part}));
      flag(instruction, {anyOf(tests)}, "a cube map is sampled in a direction that is not finite");
    }
  }

private:
  /// The first `count` components of a scalar or a vector.
  Words componentsOf(Id value, uint32_t count = UINT32_MAX) {
    Id type = index[value].type, component = index.component(type);
    Words parts(component == type ? 1 : std::min(count, index.length(type)), value);
    for (uint32_t at = 0; at < parts.size() && component != type; ++at)
      parts[at] = editor.compute(Op::OpCompositeExtract, component, {value, at});
    return parts;
  }

  Id anyOf(const Words &tests) {
    Id any = 0;
    for (Id test : tests)
      any = any ? editor.test(Op::OpLogicalOr, any, test) : test;
    return any;
  }

  /// For each component of an integer operand, whether it stands in the relation `op` to `limit`.
  /// Empty if none can.
  Words testOperand(Id operand, Op op, uint32_t limit) {
    Id type = index.component(index[operand].type);
    auto isBad = [&](uint64_t value) {
      return op == Op::OpIEqual ? value == limit : value >= limit;
    };
    bool isFixed = index[operand].opcode() == Op::OpConstant ||
                   index[operand].opcode() == Op::OpConstantComposite;
    if (!index.scalar(type).bits || (isFixed && std::ranges::none_of(index.value(operand), isBad)))
      return {};
    Id bound = editor.declare(Op::OpConstant, type,
                              index.scalar(type).bits == 64 ? Words{limit, 0} : Words{limit});
    Words tests = componentsOf(operand);
    for (Id &part : tests)
      part = editor.test(op, part, bound);
    return tests;
  }

  /// `areUndefined` has a boolean for each component of the result, or one for all.
  void flag(const Instruction &instruction, Words areUndefined, const char *what) {
    if (areUndefined.empty())
      return;
    report.flag(anyOf(areUndefined), Kind::UndefinedResult, what);
    Id component = index.component(instruction.type);
    if (!replacesResults || !index.scalar(component).bits)
      return;
    Id condition = areUndefined[0], number = convertWord(report.read(slot::kUndefined), component);
    if (component != instruction.type) {
      uint32_t count = index.length(instruction.type);
      areUndefined.resize(count, condition);
      condition =
          editor.compute(Op::OpCompositeConstruct,
                         editor.type(Op::OpTypeVector, {editor.boolType(), count}), areUndefined);
      number = editor.compute(Op::OpCompositeConstruct, instruction.type, Words(count, number));
    }
    edit::Inst &inst = *editor.cursor;
    Id own = editor.compute(inst.opcode, inst.type, inst.operands);
    for (edit::Inst &global : editor.globals) // Such as NoSignedWrap, which OpSelect cannot have.
      if (global.opcode == Op::OpDecorate && global.operands[0] == inst.result)
        global.operands[0] = own;
    inst = {Op::OpSelect, inst.type, inst.result, {condition, number, own}, {}, inst.origin};
  }

  /// A signed word as a scalar of any type.
  Id convertWord(Id number, Id type) {
    if (index[type].opcode() == Op::OpTypeBool)
      return editor.test(Op::OpINotEqual, number, editor.constant(0));
    if (index.scalar(type).isFloat())
      return editor.compute(Op::OpConvertSToF, type, {number});
    return editor.compute(index.scalar(type).bits == 32 ? Op::OpBitcast : Op::OpSConvert, type,
                          {number});
  }

  const Index &index;
  Report &report;
  EntryBuilder &editor;
  bool replacesResults;
};

} // namespace

void guardOperations(const Shader &shader, Report &report, bool replacesResults) {
  OperationGuard guard(shader.index, report, replacesResults);
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body)
      guard.visit(instruction);
}

bool pinFloats(const Shader &shader, EntryBuilder &editor) {
  constexpr auto kFpFastMathDefault = spv::ExecutionMode(6028); // Older headers lack it.
  const Index &index = shader.index;
  // With that mode a module states its own rules, and may not use NoContraction.
  for (const Instruction &instruction : index.module().instructions())
    if (instruction.opcode() == Op::OpExecutionModeId &&
        instruction.operand(1) == word(kFpFastMathDefault))
      return false;
  auto isFloat = [&](Id type) { return type && index.scalar(index.component(type)).isFloat(); };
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
