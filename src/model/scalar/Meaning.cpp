#include "model/scalar/Meaning.h"

#include "model/view/Newer.h"

namespace spvrt::scalar {
namespace {

using enum Arithmetic;
using enum spv::Op;

/// A comparison as one of the scalar form's, perhaps with exchanged operands and negated.
struct Comparison {
  Arithmetic op;
  bool isExchanged = false, isNegated = false;
};

std::optional<Comparison> comparisonOf(spv::Op op) {
  // clang-format off
  switch (op) {
  case OpINotEqual: return {{Equal, false, true}};
  case OpUGreaterThan: return {{ULess, true}};
  case OpSGreaterThan: return {{SLess, true}};
  case OpUGreaterThanEqual: return {{ULess, false, true}};
  case OpSGreaterThanEqual: return {{SLess, false, true}};
  case OpULessThanEqual: return {{ULess, true, true}};
  case OpSLessThanEqual: return {{SLess, true, true}};
  case OpLogicalEqual: return {{Xor, false, true}};
  case OpFUnordNotEqual: return {{FEqual, false, true}};
  case OpFOrdGreaterThan: return {{FLess, true}};
  case OpFOrdGreaterThanEqual: return {{FLessEqual, true}};
  case OpFUnordLessThan: return {{FLessEqual, true, true}};
  case OpFUnordGreaterThan: return {{FLessEqual, false, true}};
  case OpFUnordLessThanEqual: return {{FLess, true, true}};
  case OpFUnordGreaterThanEqual: return {{FLess, false, true}};
  default: return std::nullopt;
  }
  // clang-format on
}

} // namespace

std::optional<Arithmetic> arithmeticOf(spv::Op op) {
  if (op == model::newer::kFma)
    return Fma;
  // clang-format off
  switch (op) {
  case OpIAdd: return Add;
  case OpISub: return Sub;
  case OpIMul: return Mul;
  case OpUDiv: return UDiv;
  case OpUMod: return URem;
  case OpSDiv: return SDiv;
  case OpSRem: return SRem;
  case OpSMod: return SMod;
  case OpBitwiseAnd: case OpLogicalAnd: return And;
  case OpBitwiseOr: case OpLogicalOr: return Or;
  case OpBitwiseXor: case OpLogicalNotEqual: return Xor;
  case OpShiftLeftLogical: return Shl;
  case OpShiftRightLogical: return LShr;
  case OpShiftRightArithmetic: return AShr;
  case OpBitFieldInsert: return BitFieldInsert;
  case OpBitFieldUExtract: return BitFieldUExtract;
  case OpBitFieldSExtract: return BitFieldSExtract;
  case OpBitCount: return BitCount;
  case OpBitReverse: return BitReverse;
  case OpIEqual: return Equal;
  case OpULessThan: return ULess;
  case OpSLessThan: return SLess;
  case OpSelect: return Select;
  case OpUConvert: return UResize;
  case OpSConvert: return SResize;
  case OpFOrdEqual: return FEqual;
  case OpFOrdLessThan: return FLess;
  case OpFOrdLessThanEqual: return FLessEqual;
  case OpIsInf: return IsInf;
  case OpFNegate: return FNeg;
  case OpFAdd: return FAdd;
  case OpFSub: return FSub;
  case OpFMul: case OpVectorTimesScalar: case OpMatrixTimesScalar: return FMul;
  case OpFDiv: return FDiv;
  case OpFRem: return FRem;
  case OpFMod: return FMod;
  case OpFConvert: return FConvert;
  case OpQuantizeToF16: return QuantizeToF16;
  case OpConvertUToF: return UToF;
  case OpConvertSToF: return SToF;
  case OpConvertFToU: return FToU;
  case OpConvertFToS: return FToS;
  default: return std::nullopt;
  }
  // clang-format on
}

std::optional<Arithmetic> arithmeticOf(GLSLstd450 op) {
#define SPVRT_SAME(name)                                                                           \
  case GLSLstd450##name:                                                                           \
    return name;
  // clang-format off
  switch (op) {
  SPVRT_SAME(Round) SPVRT_SAME(RoundEven) SPVRT_SAME(Trunc) SPVRT_SAME(FAbs) SPVRT_SAME(FSign)
  SPVRT_SAME(Floor) SPVRT_SAME(Ceil) SPVRT_SAME(Fract) SPVRT_SAME(Radians) SPVRT_SAME(Degrees)
  SPVRT_SAME(Sin) SPVRT_SAME(Cos) SPVRT_SAME(Tan) SPVRT_SAME(Asin) SPVRT_SAME(Acos)
  SPVRT_SAME(Atan) SPVRT_SAME(Sinh) SPVRT_SAME(Cosh) SPVRT_SAME(Tanh) SPVRT_SAME(Asinh)
  SPVRT_SAME(Acosh) SPVRT_SAME(Atanh) SPVRT_SAME(Atan2) SPVRT_SAME(Pow) SPVRT_SAME(Exp)
  SPVRT_SAME(Log) SPVRT_SAME(Exp2) SPVRT_SAME(Log2) SPVRT_SAME(Sqrt) SPVRT_SAME(InverseSqrt)
  SPVRT_SAME(FMin) SPVRT_SAME(FMax) SPVRT_SAME(FClamp) SPVRT_SAME(NMin) SPVRT_SAME(NMax)
  SPVRT_SAME(NClamp) SPVRT_SAME(Step) SPVRT_SAME(SmoothStep) SPVRT_SAME(Fma) SPVRT_SAME(Ldexp)
  SPVRT_SAME(UClamp) SPVRT_SAME(SClamp)
  case GLSLstd450FMix: return Mix;
  case GLSLstd450FindILsb: return FindLsb;
  case GLSLstd450FindUMsb: return FindMsb;
  default: return std::nullopt;
  }
  // clang-format on
#undef SPVRT_SAME
}

bool isComponentwise(spv::Op op) {
  return arithmeticOf(op) || comparisonOf(op) || op == OpSNegate || op == OpNot ||
         op == OpLogicalNot || op == OpIsNan || op == OpFOrdNotEqual || op == OpFUnordEqual;
}

bool isComponentwise(GLSLstd450 op) {
  return arithmeticOf(op) || op == GLSLstd450UMin || op == GLSLstd450SMin || op == GLSLstd450UMax ||
         op == GLSLstd450SMax || op == GLSLstd450SAbs || op == GLSLstd450SSign ||
         op == GLSLstd450FindSMsb;
}

std::optional<Value> buildComponent(Builder &builder, spv::Op op, Width width,
                                    std::span<const Value> operands) {
  if (!isComponentwise(op))
    return std::nullopt;
  if (std::optional<Arithmetic> same = arithmeticOf(op))
    return builder.apply(*same, width, operands);
  Value a = operands.front(), b = operands.back();
  if (std::optional<Comparison> comparison = comparisonOf(op)) {
    Value result = comparison->isExchanged ? builder.compare(comparison->op, b, a)
                                           : builder.compare(comparison->op, a, b);
    return comparison->isNegated ? builder.invert(result) : result;
  }
  switch (op) {
  case OpSNegate:
    return builder.combine(Sub, builder.like(a, 0), a);
  case OpNot:
  case OpLogicalNot:
    return builder.invert(a);
  case OpIsNan:
    return builder.invert(builder.compare(FEqual, a, a));
  case OpFOrdNotEqual:
  case OpFUnordEqual: {
    Value below = builder.compare(FLess, a, b);
    Value differ = builder.combine(Or, below, builder.compare(FLess, b, a));
    return op == OpFOrdNotEqual ? differ : builder.invert(differ);
  }
  default:
    return std::nullopt;
  }
}

std::optional<Value> buildComponent(Builder &builder, GLSLstd450 op, Width width,
                                    std::span<const Value> operands) {
  if (std::optional<Arithmetic> same = arithmeticOf(op))
    return builder.apply(*same, width, operands);
  Value a = operands.front(), b = operands.back();
  bool isSigned = op == GLSLstd450SMin || op == GLSLstd450SMax;
  auto pick = [&](Value x, Value y, bool takesLess) {
    Value isLess = builder.compare(isSigned ? SLess : ULess, x, y);
    return takesLess ? builder.select(isLess, x, y) : builder.select(isLess, y, x);
  };
  auto isNegative = [&] { return builder.compare(SLess, a, builder.like(a, 0)); };
  switch (op) {
  case GLSLstd450UMin:
  case GLSLstd450SMin:
    return pick(a, b, true);
  case GLSLstd450UMax:
  case GLSLstd450SMax:
    return pick(a, b, false);
  case GLSLstd450SAbs: {
    Value negated = builder.combine(Sub, builder.like(a, 0), a);
    return builder.select(isNegative(), negated, a);
  }
  case GLSLstd450SSign: {
    Value isZero = builder.compare(Equal, a, builder.like(a, 0));
    Value other = builder.select(isZero, builder.like(a, 0), builder.like(a, 1));
    return builder.select(isNegative(), builder.like(a, ~uint64_t{0}), other);
  }
  case GLSLstd450FindSMsb: {
    Value signs = builder.combine(AShr, a, builder.like(a, builder.widthOf(a) - 1));
    return builder.make(FindMsb, width, {builder.combine(Xor, a, signs)});
  }
  default:
    return std::nullopt;
  }
}

} // namespace spvrt::scalar
