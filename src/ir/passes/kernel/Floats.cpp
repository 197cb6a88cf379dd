// Float ops of arith whose results are exact. They are computed on the bits, which no driver may
// round, flush or rearrange.

#include "ir/passes/kernel/Expansions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace spvrt::kernel {
namespace {

using namespace mlir;
using namespace mlir::arith;

bool isOrdinary(Value value) {
  return isa<Float16Type, Float32Type, Float64Type>(getElementTypeOrSelf(value));
}

/// A binary format of IEEE 754.
struct Format {
  explicit Format(Type type)
      : width(type.getIntOrFloatBitWidth()),
        fraction(cast<FloatType>(type).getFPMantissaWidth() - 1) {}

  uint64_t sign() const { return uint64_t{1} << (width - 1); }
  /// The leading bit of a normal number's significand, and the unit of its exponent.
  uint64_t unit() const { return uint64_t{1} << fraction; }
  uint64_t infinity() const { return sign() - unit(); }
  uint64_t quietNan() const { return infinity() | unit() >> 1; }
  uint64_t bias() const { return infinity() >> (fraction + 1); }

  unsigned width, fraction;
};

/// A finite number is `significand` times two to the power of `exponent`, less bias and fraction.
struct Parts {
  explicit Parts(Term x)
      : format(x.type()), magnitude(x.bits() & (format.sign() - 1)),
        exponent((magnitude >> format.fraction).apply("arith.maxui", 1)),
        significand(magnitude - ((exponent - 1) << format.fraction)) {}

  Format format;
  Term magnitude, exponent, significand;
};

Term atMost(Term x, const Operand &limit) { return x.apply("arith.minui", limit); }

/// Vulkan has a rounding mode only for a conversion that is stored straight into a 16-bit buffer.
Terms roundTo(const Site &site) {
  using enum RoundingMode;
  RoundingMode mode = cast<TruncFOp>(site.op).getRoundingmode().value_or(to_nearest_even);
  Parts x(site[0]);
  Format from = x.format, to(site.type);
  uint64_t smallestNormal = from.bias() - to.bias() + 1;
  unsigned lost = from.fraction - to.fraction;
  Term capped = atMost(x.exponent, smallestNormal);
  Term shift = atMost(capped.like(smallestNormal + lost) - capped, from.fraction + 2);
  Term kept = x.significand >> shift, rest = x.significand - (kept << shift);
  Term half = shift.like(1) << (shift - 1), isNegative = site[0].isNegative();

  Term result = ((x.exponent - capped) << to.fraction) + kept;
  Term largest = result.like(to.infinity());
  if (mode == toward_zero) {
    largest = largest - 1;
  } else if (mode == upward || mode == downward) {
    Term isOutward = mode == upward ? ~isNegative : isNegative;
    result = select(isOutward & (rest != 0), result + 1, result);
    largest = select(isOutward, largest, to.infinity() - 1);
  } else {
    result = select(mode == to_nearest_away ? rest >= half : rest + (kept & 1) > half, result + 1,
                    result);
  }
  Term nan = (x.magnitude >> lost & (to.unit() - 1)) | to.quietNan();
  result = select(x.magnitude < from.infinity(), atMost(result, largest),
                  select(x.magnitude == from.infinity(), to.infinity(), nan));
  return {select(isNegative, result | to.sign(), result).resize(to.width).as(site.type)};
}

/// Vulkan's OpFRem is `x - y * trunc(x / y)`, which loses all digits where the quotient is large.
/// This is a long division of the significands, by as many bits at a time as there is room for.
Terms remainder(const Site &site) {
  Parts x(site[0]), y(site[1]);
  Format format = x.format;
  unsigned room = format.width - format.fraction - 1;
  Term isNan = (x.magnitude >= format.infinity()) | (y.magnitude - 1 >= format.infinity());
  Term isSmaller = x.magnitude < y.magnitude, divisor = y.significand.apply("arith.maxui", 1);
  Term digits = select(isSmaller | isNan, 0, x.exponent - y.exponent);
  Term rest =
      repeat(digits, room, {x.significand % divisor}, [&](Term done, ArrayRef<Term> carried) {
        return Terms{(carried[0] << atMost(digits - done, room)) % divisor};
      }).front();

  // The conversion is exact, and its exponent says where the highest bit is.
  Term highest = rest.apply("arith.uitofp", site.type).bits() >> format.fraction;
  Term shift =
      atMost(atMost(highest.like(format.bias() + format.fraction) - highest, y.exponent - 1),
             format.fraction);
  Term result =
      select(rest == 0, 0, ((y.exponent - 1 - shift) << format.fraction) + (rest << shift));
  result = select(isSmaller, x.magnitude, result) | (site[0].bits() & format.sign());
  return {select(isNan, format.quietNan(), result).as(site.type)};
}

/// A NaN wins, and -0 is less than +0.
Terms strictExtreme(const Site &site) {
  bool isMaximum = isa<MaximumFOp>(site.op);
  Term x = site[0], y = site[1], xBits = x.bits(), yBits = y.bits();
  Term areZeros = ((xBits | yBits) << 1) == 0;
  Term zero = (isMaximum ? xBits & yBits : xBits | yBits).as(site.type);
  return {select(areZeros, zero, select(x.isNan() | (isMaximum ? x > y : x < y), x, y))};
}

bool hasAll(Operation *op, FastMathFlags flags) {
  return bitEnumContainsAll(cast<ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue(),
                            flags);
}

} // namespace

void addFloatExpansions(Expansions &expansions) {
  expansions.add<TruncFOp>(roundTo, [](Operation *op) {
    // A device may go from f64 to f16 by way of f32, and round twice.
    bool isFar = getElementTypeOrSelf(op->getOperand(0)).isF64();
    bool needsBits = isOfHalves(op) && (isFar || carriesHalves(op));
    return (cast<TruncFOp>(op).getRoundingmode() || needsBits) && isOrdinary(op->getOperand(0)) &&
           isOrdinary(op->getResult(0));
  });
  expansions.add<RemFOp, MaximumFOp, MinimumFOp>(viaSingle, isOfHalves);
  expansions.add<RemFOp>(remainder, [](Operation *op) {
    return isOrdinary(op->getResult(0)) && !hasAll(op, FastMathFlags::afn);
  });
  expansions.add<MaximumFOp, MinimumFOp>(strictExtreme, [](Operation *op) {
    return isOrdinary(op->getResult(0)) && !hasAll(op, FastMathFlags::nsz);
  });
}

} // namespace spvrt::kernel
