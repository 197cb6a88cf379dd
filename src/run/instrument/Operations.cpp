// Flags the operations whose results Vulkan leaves undefined.

#include "model/scalar/Meaning.h"
#include "run/harness/Images.h"
#include "run/instrument/Conditions.h"
#include "run/instrument/Rewrites.h"
#include "run/plan/ProgramCache.h"

#include <algorithm>
#include <cmath>

namespace spvrt::instrument {
namespace {

using scalar::Arithmetic;

bool samplesCube(const Module &module, const Instruction &instruction) {
  if (!instruction.has(Trait::ImageOperation) || instruction.operands.size() < 2)
    return false;
  const Instruction &type = module[module[instruction.operand(0)].type];
  return type.opcode() == Op::OpTypeSampledImage &&
         module[type.operand(0)].operand(1) == word(spv::Dim::Cube);
}

/// Which invocations of its quad are here with this one, as four bits.
Id findQuad(EntryBuilder &editor) {
  editor.capability(spv::Capability::GroupNonUniform);
  editor.capability(spv::Capability::GroupNonUniformBallot);
  Id ballot = editor.compute(Op::OpGroupNonUniformBallot, editor.type(plan::kUint32, 4),
                             {editor.constant(word(spv::Scope::Subgroup)),
                              editor.declare(Op::OpConstantTrue, editor.boolType(), {})});
  Id own = editor.builtin(spv::BuiltIn::SubgroupLocalInvocationId);
  Id bits = editor.apply(Op::OpVectorExtractDynamic, ballot,
                         editor.apply(Op::OpShiftRightLogical, own, editor.constant(5)));
  bits = editor.apply(Op::OpShiftRightLogical, bits,
                      editor.apply(Op::OpBitwiseAnd, own, editor.constant(28)));
  return editor.apply(Op::OpBitwiseAnd, bits, editor.constant(15));
}

class OperationGuard {
public:
  OperationGuard(const AnalyzedShader &shader, Report &report, const OperationChoices &choices)
      : module(shader.module), report(report), editor(report.editor), choices(choices),
        canDiverge(shader.model == Model::Fragment && choices.seesQuads &&
                   (shader.has(Op::OpBranchConditional) || shader.has(Op::OpSwitch))) {}

  /// `isUniform` says that every invocation comes here, and together.
  void visit(const Instruction &instruction, bool isUniform) {
    Op op = instruction.opcode();
    editor.cursor = editor.positionOf(instruction);
    undefined.clear();
    if (std::optional<Arithmetic> arithmetic =
            isStd450(instruction) ? scalar::arithmeticOf(GLSLstd450(instruction.operand(1)))
                                  : scalar::arithmeticOf(op)) {
      guardArithmetic(instruction, *arithmetic);
    } else if (op == Op::OpVectorExtractDynamic || op == Op::OpVectorInsertDynamic) {
      guardComponent(instruction);
    } else if (choices.findsPoison && (op == Op::OpImageFetch || op == Op::OpImageRead)) {
      guardTexel(instruction);
    } else if (samplesCube(module, instruction)) {
      guardDirection(instruction);
    } else if (choices.samples > 1 && isStd450(instruction) &&
               instruction.operand(1) == GLSLstd450InterpolateAtSample) {
      flag({editor.test(Op::OpUGreaterThanEqual, editor.asWord(instruction.operand(3)),
                        editor.constant(choices.samples))},
           false, "an input is interpolated at a sample that the pixel does not have");
    }
    if (choices.findsPoison && canDiverge && !isUniform &&
        instruction.has(Trait::TakesDerivatives)) {
      wholeQuad = wholeQuad ? wholeQuad : editor.counter();
      flag({editor.test(Op::OpINotEqual, findQuad(editor), editor.load(wholeQuad))}, true,
           instruction.has(Trait::ImageOperation)
               ? "an implicit level of detail is taken by only a part of a quad"
               : "a derivative is taken by only a part of a quad");
    }
    if (choices.replacesResults && !undefined.empty())
      replaceResult(instruction);
  }

  /// The private word that must start as `findQuad`, or 0.
  Id wholeQuad = 0;

private:
  void guardArithmetic(const Instruction &instruction, Arithmetic arithmetic) {
    size_t first = instruction.isExtInst() ? 2 : 0;
    auto guard = [&](Arithmetic as, bool isPoison) {
      scalar::ArithmeticInfo info = scalar::infoOf(as);
      if (info.domain == scalar::Domain::All || (isPoison && !choices.findsPoison) ||
          !isPlain(module, instruction.type) ||
          !isPlain(module, module[instruction.operand(first)].type))
        return;
      ConditionBuilder builder(module, editor);
      Words tests;
      for (uint32_t part = 0; part < countComponents(module, instruction.type); ++part) {
        std::vector<scalar::Value> operands(info.operands);
        for (size_t operand = 0; operand < info.operands; ++operand)
          operands[operand] = builder.operand(instruction.operand(first + operand), part);
        tests.push_back(builder.idOf(*scalar::buildIsUndefined(
            builder, as, module.scalar(module.component(instruction.type)).bits, operands)));
      }
      const binary::InstructionSpec &named = first ? *instruction.extended : *instruction.spec;
      flag(tests, isPoison, scalar::describeOutside(info.domain, std::string(named.name)));
    };
    // These are sought in every program, and leave the original no result at all.
    if (instruction.has(Trait::DividesIntegers))
      guard(arithmetic == Arithmetic::SDiv ? arithmetic : Arithmetic::UDiv, false);
    if (arithmetic != Arithmetic::UDiv && arithmetic != Arithmetic::URem &&
        arithmetic != Arithmetic::SDiv)
      guard(arithmetic, !instruction.has(Trait::Shifts));
  }

  void guardComponent(const Instruction &instruction) {
    Id type = module[instruction.operand(0)].type;
    if (module[type].opcode() != Op::OpTypeVector)
      return;
    ConditionBuilder builder(module, editor);
    scalar::Value index = builder.operand(instruction.operand(instruction.operands.size() - 1), 0);
    flag({builder.idOf(builder.compare(Arithmetic::ULess,
                                       builder.like(index, module.length(type) - 1), index))},
         false, "an index into a vector is out of range");
  }

  void guardDirection(const Instruction &instruction) {
    Words tests;
    for (uint32_t axis = 0; axis < 3; ++axis)
      for (Op test : {Op::OpIsNan, Op::OpIsInf})
        tests.push_back(
            editor.compute(test, editor.boolType(), {partOf(instruction.operand(1), axis)}));
    flag({anyOf(tests)}, false, "a cube map is sampled in a direction that is not finite");
  }

  void guardTexel(const Instruction &instruction) {
    using Mask = spv::ImageOperandsMask;
    Id image = instruction.operand(0), level = 0, offset = 0, sample = 0;
    ImageType type(module, module[image].type);
    uint32_t mask = instruction.operands.size() > 2 ? instruction.operand(2) : 0, next = 3;
    for (auto [which, id] : {std::pair(Mask::Lod, &level), std::pair(Mask::ConstOffset, &offset),
                             std::pair(Mask::Offset, &offset), std::pair(Mask::Sample, &sample)})
      if (mask & word(which))
        *id = instruction.operand(next++);
    if (type.dimension == spv::Dim::SubpassData || (type.storage && level))
      return;

    editor.capability(spv::Capability::ImageQuery);
    Words tests;
    auto limit = [&](Id number, Id end) {
      tests.push_back(editor.test(Op::OpUGreaterThanEqual, number, end));
    };
    auto query = [&](Op op) { return editor.compute(op, editor.uintType(), {image}); };
    bool hasLevels = !type.storage && !type.multisampled && type.dimension != spv::Dim::Buffer;
    uint32_t axes = type.dimension == spv::Dim::Dim3D                                       ? 3
                    : type.dimension == spv::Dim::Dim2D || type.dimension == spv::Dim::Cube ? 2
                                                                                            : 1;
    uint32_t count = axes + type.arrayed;
    level = level ? editor.asWord(level) : editor.constant(0);
    Id size = editor.compute(hasLevels ? Op::OpImageQuerySizeLod : Op::OpImageQuerySize,
                             editor.type(plan::kUint32, count),
                             hasLevels ? Words{image, level} : Words{image});
    // The size of an array of cubes counts cubes, and the coordinate faces.
    for (uint32_t axis = 0; axis < (type.dimension == spv::Dim::Cube ? axes : count); ++axis) {
      Id at = editor.asWord(partOf(instruction.operand(1), axis));
      if (offset && axis < axes)
        at = editor.add(at, editor.asWord(partOf(offset, axis)));
      limit(at, count == 1 ? size : editor.apply(Op::OpCompositeExtract, size, axis));
    }
    if (hasLevels)
      limit(level, query(Op::OpImageQueryLevels));
    if (sample)
      limit(editor.asWord(sample), query(Op::OpImageQuerySamples));
    flag({anyOf(tests)}, true, "a texel is read that lies outside its image");
  }

  Id partOf(Id value, uint32_t index) {
    Id type = module[value].type, part = module.component(type);
    return part == type ? value : editor.compute(Op::OpCompositeExtract, part, {value, index});
  }

  /// 0 stands for false.
  Id anyOf(const Words &tests) {
    Id any = 0;
    for (Id test : tests)
      any = any && test ? editor.test(Op::OpLogicalOr, any, test) : any | test;
    return any;
  }

  /// `areUndefined` has a boolean or 0 for each component of the result, or one for all.
  void flag(Words areUndefined, bool isPoison, std::string what) {
    Id any = anyOf(areUndefined);
    if (!any)
      return;
    if (isPoison)
      report.flagPoison(any, std::move(what));
    else
      report.flag(any, Kind::UndefinedResult, std::move(what));
    for (size_t part = 0; part < undefined.size() && choices.replacesResults; ++part)
      areUndefined[part] = anyOf({areUndefined[part], undefined[part]});
    undefined = std::move(areUndefined);
  }

  void replaceResult(const Instruction &instruction) {
    if (!isPlain(module, instruction.type))
      return;
    Id given = report.read(slot::kUndefined);
    Id replaces = editor.test(Op::OpINotEqual, given, editor.constant(plan::Form::kDriversResult));
    uint32_t count = countComponents(module, instruction.type);
    undefined.resize(count, undefined[0]);
    for (Id &part : undefined)
      part = part ? editor.test(Op::OpLogicalAnd, part, replaces)
                  : editor.declare(Op::OpConstantFalse, editor.boolType(), {});
    Id condition = undefined[0], number = convertWord(given, module.component(instruction.type));
    if (count > 1) {
      condition =
          editor.compute(Op::OpCompositeConstruct,
                         editor.type(Op::OpTypeVector, {editor.boolType(), count}), undefined);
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
    Scalar scalar = module.scalar(type);
    if (!scalar.isFloat())
      return editor.compute(scalar.bits == 32 ? Op::OpBitcast : Op::OpSConvert, type, {number});
    Id real = editor.type(plan::kFloat32);
    Id value = editor.compute(Op::OpSelect, real,
                              {editor.test(Op::OpIEqual, number, editor.constant(plan::Form::kNan)),
                               editor.compute(Op::OpBitcast, real, {number}),
                               editor.compute(Op::OpConvertSToF, real, {number})});
    return scalar.bits == 32 ? value : editor.compute(Op::OpFConvert, type, {value});
  }

  const Module &module;
  Report &report;
  EntryBuilder &editor;
  const OperationChoices &choices;
  const bool canDiverge;
  /// What `flag` was given for the instruction at the cursor.
  Words undefined;
};

} // namespace

bool isPlain(const Module &module, Id type) {
  const Instruction &part =
      module[module[type].opcode() == Op::OpTypeVector ? module.element(type) : type];
  return part.opcode() == Op::OpTypeInt ||
         (part.opcode() == Op::OpTypeFloat && part.operands.size() == 1);
}

uint32_t countComponents(const Module &module, Id type) {
  return module[type].opcode() == Op::OpTypeVector ? module.length(type) : 1;
}

Id guardOperations(const AnalyzedShader &shader, Report &report, const OperationChoices &choices) {
  OperationGuard guard(shader, report, choices);
  for (const auto &[function, body] : shader.functions) {
    bool isUniform = function == shader.function();
    for (const Instruction &instruction : body) {
      guard.visit(instruction, isUniform);
      isUniform &= instruction.spec->role != binary::Role::Terminator &&
                   instruction.opcode() != Op::OpFunctionCall;
    }
  }
  return guard.wholeQuad;
}

void noteWholeQuad(EntryBuilder &editor, Id variable) {
  editor.emit(Op::OpStore, {variable, findQuad(editor)});
}

} // namespace spvrt::instrument
