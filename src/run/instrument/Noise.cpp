// Errors of rounding, on a device: each float is multiplied by a number just above or below 1.

#include "run/instrument/Rewrites.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace spvrt::instrument {
namespace {

/// Where the members of `plan::Noise` lie in its word.
constexpr uint32_t kSparesExact = 1, kUlpsShift = 8, kPatternShift = 16;

enum class Rounds : uint8_t {
  Never,
  /// It gives the nearest float, and so often the exact result.
  Correctly,
  Approximately,
  /// It stands for a formula, whose inner errors can cancel to more than one of its result.
  Repeatedly,
};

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
    if (rounds == Rounds::Never || !instruction.type ||
        (rounds == Rounds::Correctly &&
         module.decoration(instruction.result, spv::Decoration::NoContraction)))
      return;
    // Terms that cancel give an exact sum, which in another order they do not.
    bool isSum = instruction.opcode() == Op::OpFAdd || instruction.opcode() == Op::OpFSub;
    size_t movedOperands = rounds == Rounds::Repeatedly ? instruction.operands.size() : isSum;
    edit::Inst &inst = *(editor.cursor = editor.positionOf(instruction));
    for (size_t index = 0; index < movedOperands; ++index)
      if (Id id = instruction.operand(index);
          instruction.operands[index].isId() && isFloat(module[id].type))
        inst.operands[index] =
            editor.compute(Op::OpFMul, module[id].type, {id, factorFor(id, module[id].type, true)});
    if (!isFloat(instruction.type) ||
        module.decoration(instruction.result, spv::Decoration::FPRoundingMode))
      return;
    Id exact = editor.compute(inst.opcode, inst.type, inst.operands);
    // The decorations of the instruction suit a product too.
    inst = {Op::OpFMul,  inst.type,
            inst.result, {exact, factorFor(exact, inst.type, rounds == Rounds::Correctly)},
            {},          inst.origin};
  }

private:
  /// A scalar or a vector of IEEE floats that the module can compute with.
  bool isFloat(Id type) const {
    if (!type || !isPlain(module, type))
      return false;
    Scalar scalar = module.scalar(module.component(type));
    return scalar.isFloat() && editor.canCompute(scalar);
  }

  /// The sign of the error follows from the value, so it differs from one invocation and one trip
  /// of a loop to the next.
  Id factorFor(Id value, Id type, bool mayBeExact) {
    uint32_t count = countComponents(module, type);
    uint32_t width = module.scalar(module.component(type)).bits;
    Id float32 = editor.type(plan::kFloat32), floats = editor.type(plan::kFloat32, count),
       words = editor.type(plan::kUint32, count);
    Id flags =
        count == 1 ? editor.boolType() : editor.type(Op::OpTypeVector, {editor.boolType(), count});
    auto splat = [&](Id as, Id scalar) {
      return count == 1 ? scalar
                        : editor.compute(Op::OpCompositeConstruct, as, Words(count, scalar));
    };
    auto number = [&](uint32_t bits) { return splat(words, editor.constant(bits)); };
    auto real = [&](double constant) {
      return editor.declare(Op::OpConstant, float32,
                            {std::bit_cast<uint32_t>(static_cast<float>(constant))});
    };

    Id noise = report.readFixed(slot::kNoise);
    Id bits =
        editor.compute(Op::OpBitcast, words,
                       {width == 32 ? value : editor.compute(Op::OpFConvert, floats, {value})});
    Id seed = editor.apply(
        Op::OpIMul,
        editor.add(editor.apply(Op::OpShiftRightLogical, noise, editor.constant(kPatternShift)),
                   editor.constant(++visits << kPatternShift)),
        editor.constant(0x85EBCA6B));
    Id hash = editor.compute(
        Op::OpIMul, words,
        {editor.compute(Op::OpBitwiseXor, words, {bits, splat(words, seed)}), number(0x9E3779B1)});
    Id ulps = editor.compute(
        Op::OpConvertUToF, float32,
        {editor.apply(Op::OpBitwiseAnd,
                      editor.apply(Op::OpShiftRightLogical, noise, editor.constant(kUlpsShift)),
                      editor.constant(0xFF))});
    Id up = splat(floats, editor.compute(Op::OpFMul, float32,
                                         {ulps, real(std::ldexp(1, width == 16   ? -10
                                                                   : width == 32 ? -23
                                                                                 : -52))}));
    Id error = editor.compute(Op::OpSelect, floats,
                              {editor.compute(Op::OpULessThan, flags, {hash, number(1U << 31)}), up,
                               editor.compute(Op::OpFNegate, floats, {up})});
    if (mayBeExact && width != 64) {
      Id spares = editor.test(Op::OpINotEqual,
                              editor.apply(Op::OpBitwiseAnd, noise, editor.constant(kSparesExact)),
                              editor.constant(0));
      Id mask = editor.select(spares, editor.constant(width == 16 ? 0x1FFFF : 0xFFF),
                              editor.constant(~0U));
      Id isExact = editor.compute(
          Op::OpIEqual, flags,
          {editor.compute(Op::OpBitwiseAnd, words, {bits, splat(words, mask)}), number(0)});
      error = editor.compute(Op::OpSelect, floats, {isExact, splat(floats, real(0)), error});
    }
    Id one = splat(floats, real(1));
    if (width != 32)
      for (Id *each : {&error, &one})
        *each = editor.compute(Op::OpFConvert, type, {*each});
    return editor.compute(Op::OpFAdd, type, {one, error});
  }

  const Module &module;
  Report &report;
  EntryBuilder &editor;
  uint32_t visits = 0;
};

} // namespace

uint32_t packed(const plan::Noise &noise) {
  return uint32_t{noise.pattern} << kPatternShift | uint32_t{noise.ulps} << kUlpsShift |
         (noise.sparesExact ? kSparesExact : 0);
}

void addNoise(const Shader &shader, Report &report) {
  NoiseMaker maker(shader.module, report);
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body)
      maker.visit(instruction);
}

} // namespace spvrt::instrument
