// What each operation of the scalar form computes.

#include "model/scalar/Operations.h"
#include "model/view/Scalar.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace spvrt::scalar {
namespace {

using enum Arithmetic;
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

uint64_t shiftedLeft(uint64_t bits, uint64_t count) { return count < 64 ? bits << count : 0; }
uint64_t shiftedRight(uint64_t bits, uint64_t count) { return count < 64 ? bits >> count : 0; }

uint64_t evaluateInteger(Arithmetic op, std::span<const Number> operands) {
  std::array<uint64_t, 4> x{};
  std::ranges::transform(operands, x.begin(), &Number::bits);
  auto [a, b, c, d] = x;
  Width width = operands[0].width;
  int64_t sa = toSigned(a, width), sb = toSigned(b, width);
  bool isDivisible = sb != 0 && (sb != -1 || sa != INT64_MIN);
  int64_t remainder = isDivisible ? sa % sb : 0;
  auto ones = [](uint64_t count) { return shiftedLeft(1, count) - 1; };
  // clang-format off
  switch (op) {
  case Add: return a + b;
  case Sub: return a - b;
  case Mul: return a * b;
  case UMulHigh: return (UnsignedWide{a} * b) >> width;
  case SMulHigh: return (Wide{sa} * sb) >> width;
  case UDiv: return b ? a / b : 0;
  case URem: return b ? a % b : 0;
  case SDiv: return isDivisible ? sa / sb : 0;
  case SRem: return remainder;
  case SMod: return remainder != 0 && (sa < 0) != (sb < 0) ? remainder + sb : remainder;
  case And: return a & b;
  case Or: return a | b;
  case Xor: return a ^ b;
  case Shl: return shiftedLeft(a, b);
  case LShr: return shiftedRight(a, b);
  case AShr: return sa >> std::min<uint64_t>(b, 63);
  case BitFieldInsert: return (a & ~shiftedLeft(ones(d), c)) | shiftedLeft(b & ones(d), c);
  case BitFieldUExtract: return shiftedRight(a, b) & ones(c);
  case BitFieldSExtract: return c == 0 || c > 64 ? 0 : toSigned(shiftedRight(a, b), c);
  case BitCount: return std::popcount(a);
  case FindLsb: return a ? std::countr_zero(a) : -1;
  case FindMsb: return static_cast<int64_t>(std::bit_width(a)) - 1;
  case UClamp: return std::min(std::max(a, b), c);
  case SClamp: return std::min(std::max(sa, sb), toSigned(c, width));
  case Equal: return a == b;
  case ULess: return a < b;
  case SLess: return sa < sb;
  case Select: return a ? b : c;
  case UResize: return a;
  case SResize: return sa;
  default: break;
  }
  // clang-format on
  uint64_t reversed = 0;
  for (Width bit = 0; bit < width; ++bit)
    reversed = reversed << 1 | (a >> bit & 1);
  return reversed;
}

double evaluateFloat(Arithmetic op, Width width, double a, double b, double c) {
  auto minimum = [](double x, double y) { return y < x ? y : x; };
  auto maximum = [](double x, double y) { return x < y ? y : x; };
  // clang-format off
  switch (op) {
  case FAdd: return a + b;
  case FSub: return a - b;
  case FMul: return a * b;
  case FDiv: return a / b;
  case FRem: return std::fmod(a, b);
  case FMod: return a - b * std::floor(a / b);
  case Fma: return width == 32 ? std::fmaf(a, b, c) : std::fma(a, b, c);
  case FSign: return a > 0 ? 1 : a < 0 ? -1 : 0;
  case Floor: return std::floor(a);
  case Ceil: return std::ceil(a);
  case Trunc: return std::trunc(a);
  case Round: case RoundEven: return std::nearbyint(a);
  case Fract: return a - std::floor(a);
  case FMin: return minimum(a, b);
  case FMax: return maximum(a, b);
  case FClamp: return minimum(maximum(a, b), c);
  case NMin: return std::isnan(a) ? b : minimum(a, b);
  case NMax: return std::isnan(a) ? b : maximum(a, b);
  case NClamp: return std::fmin(std::fmax(a, b), c);
  case Step: return b < a ? 0 : 1;
  case Mix: return a * (1 - c) + b * c;
  case Radians: return a * std::numbers::pi / 180;
  case Degrees: return a * 180 / std::numbers::pi;
  case Sqrt: return std::sqrt(a);
  case InverseSqrt: return 1 / std::sqrt(a);
  case Exp: return std::exp(a);
  case Exp2: return std::exp2(a);
  case Log: return std::log(a);
  case Log2: return std::log2(a);
  case Pow: return std::pow(a, b);
  case Sin: return std::sin(a);
  case Cos: return std::cos(a);
  case Tan: return std::tan(a);
  case Asin: return std::asin(a);
  case Acos: return std::acos(a);
  case Atan: return std::atan(a);
  case Atan2: return std::atan2(a, b);
  case Sinh: return std::sinh(a);
  case Cosh: return std::cosh(a);
  case Tanh: return std::tanh(a);
  case Asinh: return std::asinh(a);
  case Acosh: return std::acosh(a);
  case Atanh: return std::atanh(a);
  default: break;
  }
  // clang-format on
  if (op == SmoothStep) {
    double t = minimum(maximum((c - a) / (b - a), 0), 1);
    return t * t * (3 - 2 * t);
  }
  if (op == QuantizeToF16) { // What is too small for a normal half becomes 0.
    double half = toDouble(fromDouble(a, 16), 16);
    return std::fabs(half) < 0x1p-14 ? std::copysign(0, a) : half;
  }
  return a;
}

/// Straight to the width, since two roundings can differ from one.
template <typename Integer>
uint64_t fromInteger(Integer number, Width width) {
  return fromDouble(width == 32 ? static_cast<float>(number) : static_cast<double>(number), width);
}

} // namespace

double toDouble(uint64_t bits, Width width) {
  return model::Scalar{model::Scalar::Kind::Float, width}.toNumber(bits);
}

uint64_t fromDouble(double number, Width width) {
  return model::Scalar{model::Scalar::Kind::Float, width}.fromNumber(number);
}

uint64_t evaluate(Arithmetic op, Width width, std::span<const Number> operands) {
  if (!isOfFloats(op))
    return evaluateInteger(op, operands) & maskOf(width);
  auto [from, bits] = operands[0];
  if (op == UToF || op == SToF)
    return op == UToF ? fromInteger(bits, width) : fromInteger(toSigned(bits, from), width);
  auto number = [&](size_t index) {
    return index < operands.size() ? toDouble(operands[index].bits, operands[index].width) : 0;
  };
  double a = number(0);
  if (op == Ldexp) {
    int64_t exponent = toSigned(operands[1].bits, operands[1].width);
    return fromDouble(std::ldexp(a, std::clamp<int64_t>(exponent, -4096, 4096)), width);
  }
  // clang-format off
  switch (op) {
  case FEqual: return a == number(1);
  case FLess: return a < number(1);
  case FLessEqual: return a <= number(1);
  case IsInf: return std::isinf(a);
  case FNeg: return bits ^ signBitOf(width);
  case FAbs: return bits & ~signBitOf(width);
  case FToU: case FToS: return model::Scalar{model::Scalar::Kind::Signed, width}.fromNumber(a);
  default: return fromDouble(evaluateFloat(op, width, a, number(1), number(2)), width);
  }
  // clang-format on
}

Value Folder::constant(Width width, uint64_t bits) {
  numbers.push_back({width, bits & maskOf(width)});
  return numbers.size() - 1;
}

Value Folder::apply(Arithmetic op, Width width, std::span<const Value> operands) {
  std::array<Number, 4> given{};
  std::ranges::transform(operands, given.begin(), [&](Value value) { return numbers[value]; });
  return constant(width, evaluate(op, width, std::span(given).first(operands.size())));
}

} // namespace spvrt::scalar
