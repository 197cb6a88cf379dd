// Errors of rounding, on a device: each float is multiplied by a number just above or below 1.

#include "run/instrument/Rewrites.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace spvrt::instrument {
namespace {

/// Where the members of `plan::Noise` lie in its word.
constexpr uint32_t kSparesExact = 1, kStaysInRange = 2, kUlpsShift = 8, kPatternShift = 16;

enum class Rounds : uint8_t {
  Never,
  /// It gives the nearest float, and so often the exact result.
  Correctly,
  Approximately,
  /// It stands for a formula, whose inner errors can cancel to more than one of its result.
  Repeatedly,
};

/// Whether it only adds and multiplies, so that small whole numbers give an exact result.
bool canBeExact(const Instruction &instruction) {
  constexpr GLSLstd450 kPolynomials[] = {GLSLstd450Fma, GLSLstd450FMix, GLSLstd450Cross,
                                         GLSLstd450Determinant, GLSLstd450Reflect};
  if (isStd450(instruction))
    return std::ranges::count(kPolynomials, GLSLstd450(instruction.operand(1))) != 0;
  return instruction.opcode() == Op::OpFConvert || instruction.has(Trait::FloatArithmetic);
}

Rounds howItRounds(const Instruction &instruction) {
  Op op = instruction.opcode();
  if (op == Op::OpFNegate)
    return Rounds::Never;
  if (op == Op::OpFConvert)
    return Rounds::Correctly;
  if (op == Op::OpFDiv ||
      (instruction.has(Trait::ImageAccess) && instruction.has(Trait::TakesDerivatives)) ||
      op == Op::OpImageSampleExplicitLod || instruction.has(Trait::ReducesSubgroup))
    return Rounds::Approximately;
  if (instruction.has(Trait::FloatArithmetic))
    return instruction.has(Trait::CorrectlyRounded) ? Rounds::Correctly : Rounds::Repeatedly;
  constexpr GLSLstd450 kOnlyChoose[] = {GLSLstd450FClamp,        GLSLstd450NClamp, GLSLstd450NMin,
                                        GLSLstd450NMax,          GLSLstd450Round,  GLSLstd450Fract,
                                        GLSLstd450Modf,          GLSLstd450Frexp,  GLSLstd450Ldexp,
                                        GLSLstd450UnpackHalf2x16};
  return isStd450(instruction) && !instruction.has(Trait::CorrectlyRounded) &&
                 std::ranges::count(kOnlyChoose, GLSLstd450(instruction.operand(1))) == 0
             ? Rounds::Repeatedly
             : Rounds::Never;
}

class NoiseMaker {
public:
  NoiseMaker(const Module &module, Report &report)
      : module(module), report(report), editor(report.editor) {}

  void visit(const Instruction &instruction) {
    Rounds rounds = howItRounds(instruction);
    if (rounds == Rounds::Never || !instruction.type)
      return;
    bool isPrecise = rounds == Rounds::Correctly &&
                     module.decoration(instruction.result, spv::Decoration::NoContraction);
    // Terms that cancel give an exact sum, which in another order they do not.
    bool isSum = instruction.opcode() == Op::OpFAdd || instruction.opcode() == Op::OpFSub;
    size_t movedOperands = isPrecise                      ? 0
                           : rounds == Rounds::Repeatedly ? instruction.operands.size()
                                                          : isSum;
    edit::Inst &inst = *(editor.cursor = editor.positionOf(instruction));
    for (size_t index = 0; index < movedOperands; ++index)
      if (Id id = instruction.operand(index);
          instruction.operands[index].isId() && isFloat(module[id].type))
        inst.operands[index] =
            editor.compute(Op::OpFMul, module[id].type, {id, factorFor(id, module[id].type, true)});
    if (!isFloat(instruction.type) ||
        module.decoration(instruction.result, spv::Decoration::FPRoundingMode))
      return;
    Id exact = keptInRange(instruction, editor.compute(inst.opcode, inst.type, inst.operands));
    Id divisor = instruction.opcode() == Op::OpFDiv ? instruction.operand(1) : 0;
    Id factor =
        isPrecise ? one(inst.type) : factorFor(exact, inst.type, canBeExact(instruction), divisor);
    // The decorations of the instruction suit a product too.
    inst = {Op::OpFMul, inst.type, inst.result, {exact, factor}, {}, inst.origin};
  }

private:
  /// A scalar or a vector of IEEE floats that the module can compute with.
  bool isFloat(Id type) const {
    if (!type || !isPlain(module, type))
      return false;
    Scalar scalar = module.scalar(module.component(type));
    return scalar.isFloat() && editor.canCompute(scalar);
  }

  Id flagsFor(uint32_t count) {
    return count == 1 ? editor.boolType()
                      : editor.type(Op::OpTypeVector, {editor.boolType(), count});
  }

  Id splat(plan::Scalar component, uint32_t count, Id scalar) {
    return count == 1 ? scalar
                      : editor.compute(Op::OpCompositeConstruct, editor.type(component, count),
                                       Words(count, scalar));
  }

  Id real(double constant) {
    return editor.declare(Op::OpConstant, editor.type(plan::kFloat32),
                          {std::bit_cast<uint32_t>(static_cast<float>(constant))});
  }

  uint32_t widthOf(Id type) const { return module.scalar(module.component(type)).bits; }

  /// A 32-bit float in each component of the type.
  Id filled(Id type, Id number) {
    Id all = splat(plan::kFloat32, countComponents(module, type), number);
    return widthOf(type) == 32 ? all : editor.compute(Op::OpFConvert, type, {all});
  }

  Id one(Id type) { return filled(type, real(1)); }

  /// Those of the value as 32-bit floats.
  Id bitsOf(Id value, Id type) {
    uint32_t count = countComponents(module, type);
    if (widthOf(type) != 32)
      value = editor.compute(Op::OpFConvert, editor.type(plan::kFloat32, count), {value});
    return editor.compute(Op::OpBitcast, editor.type(plan::kUint32, count), {value});
  }

  /// For each component, how its bits under the mask compare with `other`.
  Id compareBits(Op comparison, Id value, Id type, Id mask, Id other) {
    uint32_t count = countComponents(module, type);
    Id masked = editor.compute(Op::OpBitwiseAnd, editor.type(plan::kUint32, count),
                               {bitsOf(value, type), splat(plan::kUint32, count, mask)});
    return editor.compute(comparison, flagsFor(count),
                          {masked, splat(plan::kUint32, count, other)});
  }

  Id areBitsClear(Id value, Id type, Id mask) {
    return compareBits(Op::OpIEqual, value, type, mask, editor.constant(0));
  }

  Id isSet(uint32_t flag) {
    return editor.test(
        Op::OpINotEqual,
        editor.apply(Op::OpBitwiseAnd, report.readFixed(slot::kNoise), editor.constant(flag)),
        editor.constant(0));
  }

  /// It looks at bits, since a driver may assume that no float is infinite.
  Id keptInRange(const Instruction &instruction, Id result) {
    constexpr uint32_t kInfinity = 0x7F800000, kSize = 0x7FFFFFFF;
    auto compareSize = [&](Op comparison, Id value, Id type, Id size) {
      return compareBits(comparison, value, type, editor.constant(kSize), size);
    };
    Id type = instruction.type, isOn = isSet(kStaysInRange);
    Id least = editor.select(isOn, editor.constant(widthOf(type) == 16 ? 0x38800000 : 0x00800000),
                             editor.constant(0));
    // An infinite operand lets an infinity through, and a NaN everything.
    Id most = editor.constant(kInfinity - 1);
    for (auto [from, allowed] : {std::pair(kInfinity, kInfinity), std::pair(kInfinity + 1, kSize)})
      for (size_t index = 0; index < instruction.operands.size(); ++index)
        if (Id id = instruction.operand(index);
            instruction.operands[index].isId() && isFloat(module[id].type)) {
          Id reaches =
              compareSize(Op::OpUGreaterThanEqual, id, module[id].type, editor.constant(from));
          if (countComponents(module, module[id].type) != 1)
            reaches = editor.compute(Op::OpAny, editor.boolType(), {reaches});
          most = editor.select(reaches, editor.constant(allowed), most);
        }
    most = editor.select(isOn, most, editor.constant(kSize));
    Id isOutside = editor.compute(Op::OpLogicalOr, flagsFor(countComponents(module, type)),
                                  {compareSize(Op::OpULessThan, result, type, least),
                                   compareSize(Op::OpUGreaterThan, result, type, most)});
    Id replacement = editor.compute(Op::OpSelect, editor.type(plan::kFloat32),
                                    {isSet(1 << kPatternShift), real(plan::Noise{1}.replacement()),
                                     real(plan::Noise{0}.replacement())});
    return editor.compute(Op::OpSelect, type, {isOutside, filled(type, replacement), result});
  }

  /// The sign of the error follows from the value, so it differs from one invocation and one trip
  /// of a loop to the next. A quotient may be exact only if its `divisor` is a power of two.
  Id factorFor(Id value, Id type, bool mayBeExact, Id divisor = 0) {
    uint32_t count = countComponents(module, type), width = widthOf(type);
    Id float32 = editor.type(plan::kFloat32), floats = editor.type(plan::kFloat32, count),
       words = editor.type(plan::kUint32, count), flags = flagsFor(count);
    auto number = [&](uint32_t bits) { return splat(plan::kUint32, count, editor.constant(bits)); };

    Id noise = report.readFixed(slot::kNoise), bits = bitsOf(value, type);
    Id seed = editor.apply(
        Op::OpIMul,
        editor.add(editor.apply(Op::OpShiftRightLogical, noise, editor.constant(kPatternShift)),
                   editor.constant(++visits << kPatternShift)),
        editor.constant(0x85EBCA6B));
    Id hash = editor.compute(
        Op::OpIMul, words,
        {editor.compute(Op::OpBitwiseXor, words, {bits, splat(plan::kUint32, count, seed)}),
         number(0x9E3779B1)});
    Id steps = editor.apply(
        Op::OpBitwiseAnd, editor.apply(Op::OpShiftRightLogical, noise, editor.constant(kUlpsShift)),
        editor.constant(0xFF));
    if (width == 16) {
      Id most = editor.constant(plan::Noise::kMostUlpsOfHalves);
      steps = editor.select(editor.test(Op::OpULessThan, steps, most), steps, most);
    }
    Id ulps = editor.compute(Op::OpConvertUToF, float32, {steps});
    Id up = splat(plan::kFloat32, count,
                  editor.compute(Op::OpFMul, float32,
                                 {ulps, real(std::ldexp(1, width == 16   ? -10
                                                           : width == 32 ? -23
                                                                         : -52))}));
    Id error = editor.compute(Op::OpSelect, floats,
                              {editor.compute(Op::OpULessThan, flags, {hash, number(1U << 31)}), up,
                               editor.compute(Op::OpFNegate, floats, {up})});
    if (mayBeExact && width != 64) {
      Id mask = editor.select(isSet(kSparesExact), editor.constant(width == 16 ? 0x1FFFF : 0xFFF),
                              editor.constant(~0U));
      Id isExact = areBitsClear(value, type, mask);
      if (divisor)
        isExact = editor.compute(Op::OpLogicalAnd, flags,
                                 {isExact, areBitsClear(divisor, type, editor.constant(0x7FFFFF))});
      error = editor.compute(Op::OpSelect, floats,
                             {isExact, splat(plan::kFloat32, count, real(0)), error});
    }
    if (width != 32)
      error = editor.compute(Op::OpFConvert, type, {error});
    return editor.compute(Op::OpFAdd, type, {one(type), error});
  }

  const Module &module;
  Report &report;
  EntryBuilder &editor;
  uint32_t visits = 0;
};

} // namespace

uint32_t packed(const plan::Noise &noise) {
  return uint32_t{noise.pattern} << kPatternShift | uint32_t{noise.ulps} << kUlpsShift |
         (noise.sparesExact ? kSparesExact : 0) | (noise.staysInRange ? kStaysInRange : 0);
}

void addNoise(const AnalyzedShader &shader, Report &report) {
  NoiseMaker maker(shader.module, report);
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body)
      maker.visit(instruction);
}

} // namespace spvrt::instrument
