#include "run/instrument/Rewrites.h"

#include <algorithm>

namespace spvrt::instrument {
namespace {

bool samplesCube(const Module &module, const Instruction &instruction) {
  if (!instruction.has(Trait::ImageOperation) || instruction.operands.size() < 2)
    return false;
  const Instruction &type = module[module[instruction.operand(0)].type];
  return type.opcode() == Op::OpTypeSampledImage &&
         module[type.operand(0)].operand(1) == word(spv::Dim::Cube);
}

class OperationGuard {
public:
  OperationGuard(const Module &module, Report &report, bool replacesResults)
      : module(module), report(report), editor(report.editor), replacesResults(replacesResults) {}

  void visit(const Instruction &instruction) {
    Op op = instruction.opcode();
    editor.cursor = editor.positionOf(instruction);
    if (instruction.has(Trait::DividesIntegers)) {
      flag(instruction, testOperand(instruction.operand(1), Op::OpIEqual, 0),
           "an integer is divided by zero");
    } else if (instruction.has(Trait::Shifts)) {
      flag(instruction,
           testOperand(instruction.operand(1), Op::OpUGreaterThanEqual,
                       module.scalar(module.component(instruction.type)).bits),
           "an integer is shifted by its width or more");
    } else if (op == Op::OpVectorExtractDynamic || op == Op::OpVectorInsertDynamic) {
      if (Id type = module[instruction.operand(0)].type; module[type].opcode() == Op::OpTypeVector)
        flag(instruction,
             testOperand(instruction.operand(instruction.operands.size() - 1),
                         Op::OpUGreaterThanEqual, module.length(type)),
             "an index into a vector is out of range");
    } else if (samplesCube(module, instruction)) {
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
    Id type = module[value].type, component = module.component(type);
    Words parts(component == type ? 1 : std::min(count, module.length(type)), value);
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
    Id type = module.component(module[operand].type);
    auto isBad = [&](uint64_t value) {
      return op == Op::OpIEqual ? value == limit : value >= limit;
    };
    bool isFixed = module[operand].opcode() == Op::OpConstant ||
                   module[operand].opcode() == Op::OpConstantComposite;
    if (!module.scalar(type).bits ||
        (isFixed && std::ranges::none_of(module.value(operand), isBad)))
      return {};
    Id bound = editor.declare(Op::OpConstant, type,
                              module.scalar(type).bits == 64 ? Words{limit, 0} : Words{limit});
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
    Id component = module.component(instruction.type);
    if (!replacesResults || !module.scalar(component).bits)
      return;
    Id condition = areUndefined[0], number = convertWord(report.read(slot::kUndefined), component);
    if (component != instruction.type) {
      uint32_t count = module.length(instruction.type);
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
    if (module[type].opcode() == Op::OpTypeBool)
      return editor.test(Op::OpINotEqual, number, editor.constant(0));
    if (module.scalar(type).isFloat())
      return editor.compute(Op::OpConvertSToF, type, {number});
    return editor.compute(module.scalar(type).bits == 32 ? Op::OpBitcast : Op::OpSConvert, type,
                          {number});
  }

  const Module &module;
  Report &report;
  EntryBuilder &editor;
  bool replacesResults;
};

} // namespace

void guardOperations(const Shader &shader, Report &report, bool replacesResults) {
  OperationGuard guard(shader.module, report, replacesResults);
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body)
      guard.visit(instruction);
}

bool pinFloats(const Shader &shader, EntryBuilder &editor) {
  const Module &module = shader.module;
  // With that mode a module states its own rules, and may not use NoContraction.
  for (const Instruction &instruction : module.globals())
    if (instruction.opcode() == Op::OpExecutionModeId &&
        instruction.operand(1) == word(model::newer::kFPFastMathDefault))
      return false;
  auto isFloat = [&](Id type) { return type && module.scalar(module.component(type)).isFloat(); };
  bool hasAny = false;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      bool computes =
          instruction.has(Trait::FloatArithmetic) || instruction.has(Trait::ConvertsNumber) ||
          instruction.has(Trait::Compares) ||
          (instruction.isExtInst() && module[instruction.operand(0)].string(0) == "GLSL.std.450");
      if (!computes || module.decoration(instruction.result, spv::Decoration::FPFastMathMode) ||
          !(isFloat(instruction.type) ||
            isFloat(module[instruction.operand(instruction.isExtInst() ? 2 : 0)].type)))
        continue;
      editor.decorate(instruction.result, spv::Decoration::NoContraction);
      hasAny = true;
    }
  return hasAny;
}

} // namespace spvrt::instrument
