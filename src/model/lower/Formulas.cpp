// The instructions that the specification defines by a formula. A device may compute them in other
// ways, so only a form that is to be executed spells them out.

#include "model/lower/Lowering.h"
#include "model/scalar/Meaning.h"

#include <bit>

namespace spvrt::scalar {

using enum spv::Op;
using enum Arithmetic;

Value Lowering::dot(const Values &left, const Values &right) {
  Values factors;
  for (size_t index = 0; index < left.size(); ++index)
    factors.insert(factors.end(), {left[index], right[index]});
  Width width = widthOf(left[0]);
  return left.size() == 1 ? apply(FMul, width, factors)
                          : emit({.op = Op::Dot, .width = width}, factors);
}

Value Lowering::determinant(const Values &matrix, uint32_t size, uint32_t rows, uint32_t columns) {
  auto column = static_cast<uint32_t>(std::countr_one(columns));
  Value sum = kNone;
  bool subtracts = false;
  for (uint32_t row = 0; row < size; ++row) {
    if ((rows >> row & 1) != 0)
      continue;
    Value term = matrix[column * size + row];
    if (std::popcount(columns) + 1U < size)
      term =
          combine(FMul, term, determinant(matrix, size, rows | 1U << row, columns | 1U << column));
    sum = sum == kNone ? term : combine(subtracts ? FSub : FAdd, sum, term);
    subtracts = !subtracts;
  }
  return sum;
}

std::optional<Values> Lowering::lowerGeometry(const Instruction &instruction) {
  uint32_t op = instruction.operand(1);
  if ((op < GLSLstd450Length || op > GLSLstd450Refract) && op != GLSLstd450Determinant &&
      op != GLSLstd450MatrixInverse)
    return std::nullopt;
  auto operand = [&](size_t index) {
    return 2 + index < instruction.operands.size() ? valuesOf(instruction.operand(2 + index))
                                                   : Values();
  };
  Values x = operand(0), y = operand(1), z = operand(2);
  Width width = widthOf(x[0]);
  auto real = [&](double number) { return constant(width, fromDouble(number, width)); };
  auto unary = [&](Arithmetic function, Value a) { return make(function, width, {a}); };
  auto times = [&](Value a, Value b) { return combine(FMul, a, b); };
  auto minus = [&](Value a, Value b) { return combine(FSub, a, b); };
  auto length = [&](const Values &vector) { return unary(Sqrt, dot(vector, vector)); };
  auto each = [&](auto component) {
    Values result;
    for (uint32_t index = 0; index < x.size(); ++index)
      result.push_back(component(index));
    return result;
  };
  switch (op) {
  case GLSLstd450Length:
    return Values{length(x)};
  case GLSLstd450Distance:
    return Values{length(each([&](uint32_t at) { return minus(x[at], y[at]); }))};
  case GLSLstd450Cross:
    return each([&](uint32_t at) {
      Value first = times(x[(at + 1) % 3], y[(at + 2) % 3]);
      return minus(first, times(y[(at + 1) % 3], x[(at + 2) % 3]));
    });
  case GLSLstd450Normalize:
    return each([&, whole = length(x)](uint32_t at) { return combine(FDiv, x[at], whole); });
  case GLSLstd450FaceForward: {
    Value zero = real(0), keeps = compare(FLess, dot(z, y), zero);
    return each([&](uint32_t at) { return select(keeps, x[at], unary(FNeg, x[at])); });
  }
  case GLSLstd450Reflect: {
    Value two = real(2), factor = times(two, dot(y, x));
    return each([&](uint32_t at) { return minus(x[at], times(factor, y[at])); });
  }
  case GLSLstd450Refract: {
    Value zero = real(0), one = real(1), cosine = dot(y, x),
          eta = widthOf(z[0]) == width ? z[0] : unary(FConvert, z[0]), square = times(eta, eta);
    Value k = minus(one, times(square, minus(one, times(cosine, cosine)))), root = unary(Sqrt, k);
    Value factor = combine(FAdd, times(eta, cosine), root), reflects = compare(FLess, k, zero);
    return each([&](uint32_t at) {
      Value along = times(eta, x[at]);
      return select(reflects, zero, minus(along, times(factor, y[at])));
    });
  }
  default:
    break;
  }
  uint32_t size = countOf(module[instruction.operand(2)].type);
  Value whole = determinant(x, size, 0, 0);
  if (op == GLSLstd450Determinant)
    return Values{whole};
  return each([&](uint32_t at) {
    uint32_t column = at / size, row = at % size;
    Value cofactor = determinant(x, size, 1U << column, 1U << row);
    return combine(FDiv, (row + column) % 2 != 0 ? unary(FNeg, cofactor) : cofactor, whole);
  });
}

Values Lowering::lowerIntegerDot(const Instruction &instruction) {
  uint32_t form = uint32_t(instruction.opcode()) - uint32_t(OpSDot);
  // Signed, unsigned and mixed, and then the same with an accumulator.
  bool isSigned = form % 3 != 1, isRightSigned = form % 3 == 0;
  auto factors = [&](size_t index) {
    Values scalars = valuesOf(instruction.operand(index));
    return instruction.operands.back().isId() ? scalars : regroup(scalars, 8);
  };
  Values left = factors(0), right = factors(1);
  Width width = shapeOf(instruction.type)[0];
  Value zero = constant(width, 0), sum = zero;
  for (size_t index = 0; index < left.size(); ++index) {
    Value factor = resize(left[index], width, isSigned);
    sum = combine(Add, sum, combine(Mul, factor, resize(right[index], width, isRightSigned)));
  }
  if (form < 3)
    return {sum};
  Value given = valueOf(instruction.operand(2)), total = combine(Add, sum, given);
  if (!isSigned) {
    Value most = like(sum, ~uint64_t{0});
    return {select(compare(ULess, total, sum), most, total)};
  }
  Value least = like(sum, signBitOf(width)), most = invert(least),
        falls = compare(SLess, given, zero), limit = select(falls, least, most);
  return {select(combine(Xor, falls, compare(SLess, total, sum)), limit, total)};
}

std::optional<Values> Lowering::lowerFormula(const Instruction &instruction) {
  spv::Op op = instruction.opcode();
  if (isOfSet(module, instruction, "GLSL.std.450"))
    return lowerGeometry(instruction);
  if (op >= OpSDot && op <= OpSUDotAccSat)
    return lowerIntegerDot(instruction);
  if (op == OpImage)
    return valuesOf(instruction.operand(0));
  if (op == OpImageSparseTexelsResident) // All texels are resident.
    return Values{constant(1, 1)};
  if (op == OpPtrEqual || op == OpPtrNotEqual || op == OpPtrDiff) {
    Id type = module[instruction.operand(0)].type;
    Value a = valueOf(instruction.operand(0)), b = valueOf(instruction.operand(1));
    if (op != OpPtrDiff)
      return Values{op == OpPtrEqual ? compare(Equal, a, b) : invert(compare(Equal, a, b))};
    std::optional<uint32_t> given = module.decoration(type, Decoration::ArrayStride);
    Value stride = resize(given ? word(*given) : packedSizeOf(module.element(type)), 64, false);
    Value count = combine(SDiv, combine(Sub, a, b), stride);
    return Values{resize(count, shapeOf(instruction.type)[0], true)};
  }
  if (!isOfSet(module, instruction, "SPV_AMD_shader_trinary_minmax"))
    return std::nullopt;
  // The least, the greatest and the middle one, each of floats, unsigned and signed integers.
  uint32_t which = (instruction.operand(1) - 1) / 3, kind = (instruction.operand(1) - 1) % 3;
  auto pick = [&](uint32_t isGreater, Value a, Value b) {
    return *buildComponent(*this, GLSLstd450(GLSLstd450FMin + 3 * isGreater + kind), widthOf(a),
                           std::array{a, b});
  };
  Values x = valuesOf(instruction.operand(2)), y = valuesOf(instruction.operand(3)),
         z = valuesOf(instruction.operand(4));
  for (size_t at = 0; at < x.size(); ++at) {
    Value first = pick(which % 2, x[at], y[at]);
    x[at] = which < 2 ? pick(which, first, z[at])
                      : pick(1, first, pick(0, pick(1, x[at], y[at]), z[at]));
  }
  return x;
}

} // namespace spvrt::scalar
