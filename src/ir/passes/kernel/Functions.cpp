// The math dialect's functions, with the results that C gives them. GLSL.std.450 lacks some, has
// some only in 32 bits, and leaves many undefined outside their domains.

#include "ir/passes/kernel/Expansions.h"
#include "ir/passes/kernel/Launches.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <limits>
#include <numbers>

namespace spvrt::kernel {
namespace {

using namespace mlir;
using namespace mlir::math;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Term magnitude(Term x) { return x.apply("math.absf"); }
Term withSignOf(Term sign, const Operand &x) { return sign.like(x).apply("math.copysign", sign); }

/// The instruction of GLSL.std.450, or its namesake of OpenCL.std, that has the meaning of the op
/// inside its domain.
Term instruction(StringRef name, Term x, ArrayRef<Operand> others = {}) {
  if (targetsOpenCl(x.getBuilder().getBlock()->getParentOp()))
    return x.apply("spirv.x.CL." + (name == "InverseSqrt" ? "rsqrt" : name.lower()), others, {});
  return x.apply(((name == "Atan2" ? "spirv.x.GL." : "spirv.GL.") + name).str(), others, {});
}

/// With the coefficients from the constant one upwards.
Term polynomial(Term x, ArrayRef<double> coefficients) {
  Term sum = x.like(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = sum * x + coefficient;
  return sum;
}

Terms squareRoot(const Site &site) {
  Term x = site[0];
  Term root = isa<SqrtOp>(site.op)
                  ? instruction("Sqrt", x)
                  : select(x == 0, withSignOf(x, kInfinity), instruction("InverseSqrt", x));
  return {select(x < 0, kNan, root)};
}

Terms logarithm(const Site &site) {
  Term x = site[0], result = instruction(isa<Log2Op>(site.op) ? "Log2" : "Log", x);
  if (isa<Log10Op>(site.op))
    result = result * std::numbers::log10e;
  return {select(x > 0, result, select(x == 0, x.like(-kInfinity), kNan))};
}

/// Near 0, `log(1 + x)` has no digits left. The series is that of `2 * atanh(x / (2 + x))`.
Terms logOfOnePlus(const Site &site) {
  Term x = site[0], ratio = x / (x + 2);
  Term series =
      x / (x * .5 + 1) *
      polynomial(ratio * ratio, {1, 1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11, 1. / 13, 1. / 15});
  return {select(magnitude(x) < .5, series, (x + 1).apply("math.log"))};
}

Terms expMinusOne(const Site &site) {
  Term x = site[0];
  Term series =
      x * polynomial(x, {1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320});
  return {select(magnitude(x) < .5, series, instruction("Exp", x) - 1)};
}

/// One step of Newton's method restores the digits that the logarithm loses.
Terms cubeRoot(const Site &site) {
  Term x = magnitude(site[0]), guess = instruction("Exp2", instruction("Log2", x) * (1. / 3));
  Term root = guess + (x / (guess * guess) - guess) * (1. / 3);
  return {select(x.apply("math.isnormal", x.getBuilder().getI1Type()), withSignOf(site[0], root),
                 site[0])};
}

Terms inverseCircular(const Site &site) {
  Term x = site[0];
  return {select(magnitude(x) <= 1, instruction(isa<AsinOp>(site.op) ? "Asin" : "Acos", x), kNan)};
}

/// Vulkan allows formulas with `x * x`, which overflows long before the result does.
Terms inverseHyperbolic(const Site &site) {
  bool isSine = isa<AsinhOp>(site.op);
  Term x = isSine ? magnitude(site[0]) : site[0];
  Term result = select(x > 0x1p16, instruction("Log", x) + std::numbers::ln2,
                       instruction(isSine ? "Asinh" : "Acosh", x));
  return {isSine ? withSignOf(site[0], result) : select(x >= 1, result, kNan)};
}

Terms inverseTanh(const Site &site) {
  Term x = site[0], size = magnitude(x);
  return {
      select(size < 1, instruction("Atanh", x), select(size == 1, withSignOf(x, kInfinity), kNan))};
}

/// Vulkan allows `sinh(x) / cosh(x)`, which is NaN once both overflow.
Terms hyperbolicTangent(const Site &site) {
  Term x = site[0];
  return {
      select(magnitude(x) <= 10, instruction("Tanh", x), select(x.isNan(), x, withSignOf(x, 1)))};
}

Terms angle(const Site &site) {
  Term y = site[0], x = site[1];
  Term onAxis = withSignOf(y, select(x.isNegative(), x.like(std::numbers::pi), 0));
  return {
      select(x.isNan() | y.isNan(), kNan, select(y == 0, onAxis, instruction("Atan2", y, {x})))};
}

Terms realPower(const Site &site) {
  Term x = site[0], y = site[1], base = magnitude(x);
  Term isLimit = (base == 0) | (base == kInfinity) | (magnitude(y) == kInfinity);
  Term size = select(isLimit, select((base > 1) == (y > 0), x.like(kInfinity), 0),
                     instruction("Pow", base, {y}));
  size = select(base == 1, 1, size);
  auto isWhole = [](Term number) { return number.apply("math.floor") == number; };
  Term result = select(x.isNegative() & isWhole(y) & ~isWhole(y * .5), -size, size);
  Term isNan = x.isNan() | y.isNan() | ((x < 0) & (base < kInfinity) & ~isWhole(y));
  return {select((y == 0) | (x == 1), 1, select(isNan, kNan, result))};
}

/// By squaring, in the order of upstream's functions for the CPU.
Terms wholePower(const Site &site) {
  Term x = site[0], given = site[1].resize(carrierWidth(site[1].width()), true);
  Term one = x.like(1), isNegative = given.isNegative(), result = one;
  if (APInt known; matchPattern(site.op->getOperand(1), m_ConstantInt(&known))) {
    Term square = x;
    for (APInt left = known.abs(); !left.isZero(); left.lshrInPlace(1), square = square * square)
      result = left[0] ? result * square : result;
  } else {
    Term exponent = select(isNegative, -given, given);
    result = repeat(given.like(site[1].width()), 1, {one, x}, [&](Term bit, ArrayRef<Term> now) {
               return Terms{select((exponent >> bit & 1) != 0, now[0] * now[1], now[0]),
                            now[1] * now[1]};
             }).front();
  }
  return {select(isNegative, x.isFloat() ? one / result : select((x == 1) | (x == -1), result, 0),
                 result)};
}

/// Vulkan counts bits only in 32.
Terms countBits(const Site &site) {
  unsigned width = site[0].width(), wide = carrierWidth(width);
  Term x = site[0].resize(wide);
  if (isa<CountTrailingZerosOp>(site.op) && width != wide)
    x = x | uint64_t{1} << width;
  Type word = IntegerType::get(site.op->getContext(), 32);
  Term count = site.redo(x.resize(32), word);
  if (wide == 64) {
    Term upper = site.redo((x >> 32).resize(32), word), both = count + upper;
    Term first = isa<CountLeadingZerosOp>(site.op) ? upper : count;
    count = isa<CtPopOp>(site.op) ? both : select(first == 32, both, first);
  }
  return {(isa<CountLeadingZerosOp>(site.op) ? count - (wide - width) : count).resize(width)};
}

Terms absolute(const Site &site) { return {select(site[0].isNegative(), -site[0], site[0])}; }

Terms classify(const Site &site) {
  Term size = magnitude(site[0]);
  const llvm::fltSemantics &format = cast<FloatType>(size.type()).getFloatSemantics();
  Term isFinite = size <= APFloat::getLargest(format).convertToDouble();
  return {isa<IsFiniteOp>(site.op)
              ? isFinite
              : isFinite & (size >= APFloat::getSmallestNormalized(format).convertToDouble())};
}

/// Upstream's expansion has the bounds the wrong way round.
Terms clamp(const Site &site) {
  return {site[0].apply("arith.minimumf", site[2]).apply("arith.maximumf", site[1])};
}

Terms sineAndCosine(const Site &site) {
  return {site[0].apply("math.sin"), site[0].apply("math.cos")};
}

Type elementOf(Operation *op, unsigned operand = 0) {
  return getElementTypeOrSelf(op->getOperand(operand));
}

bool isOfSingles(Operation *op) { return elementOf(op).isF32(); }

bool fitsLongs(Operation *op) {
  return llvm::all_of(op->getOperands(), [](Value each) {
    Type type = getElementTypeOrSelf(each);
    return type.isIndex() || type.getIntOrFloatBitWidth() <= 64;
  });
}

/// Whether the op's flags leave its results outside the domain open too.
bool staysInDomain(Operation *op) {
  using enum arith::FastMathFlags;
  return bitEnumContainsAll(
      cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue(), nnan | ninf);
}

} // namespace

void addFunctionExpansions(Expansions &expansions) {
  auto isGuarded = [](Operation *op) { return isOfSingles(op) && !staysInDomain(op); };
  expansions.add<AcosOp, AcoshOp, AsinOp, AsinhOp, Atan2Op, AtanhOp, CbrtOp, ErfOp, ErfcOp, ExpM1Op,
                 LogOp, Log10Op, Log1pOp, Log2Op, PowFOp, TanhOp>(viaSingle, isOfHalves);
  expansions.add<SqrtOp, RsqrtOp>(
      squareRoot, [](Operation *op) { return fitsLongs(op) && !staysInDomain(op); });
  expansions.add<LogOp, Log2Op, Log10Op>(logarithm, isGuarded);
  expansions.add<AsinOp, AcosOp>(inverseCircular, isGuarded);
  expansions.add<AtanhOp>(inverseTanh, isGuarded);
  expansions.add<AsinhOp, AcoshOp>(inverseHyperbolic, isOfSingles);
  expansions.add<Log1pOp>(logOfOnePlus, isOfSingles);
  expansions.add<ExpM1Op>(expMinusOne, isOfSingles);
  expansions.add<CbrtOp>(cubeRoot, isOfSingles);
  expansions.add<TanhOp>(hyperbolicTangent, isOfSingles);
  expansions.add<Atan2Op>(angle, isOfSingles);
  expansions.add<PowFOp>(realPower, isOfSingles);
  expansions.add<IPowIOp, FPowIOp>(wholePower, fitsLongs);
  expansions.add<CountLeadingZerosOp, CountTrailingZerosOp, CtPopOp>(
      countBits, [](Operation *op) { return fitsLongs(op) && !elementOf(op).isInteger(32); });
  expansions.add<AbsIOp>(absolute, [](Operation *op) { return !elementOf(op).isInteger(32); });
  expansions.add<IsFiniteOp, IsNormalOp>(classify, fitsLongs);
  expansions.add<ClampFOp>(clamp);
  expansions.add<SincosOp>(sineAndCosine);
}

} // namespace spvrt::kernel
