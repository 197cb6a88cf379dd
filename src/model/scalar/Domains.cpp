// When the operands of an operation lie outside its domain.

#include "model/scalar/Operations.h"

#include <algorithm>
#include <cmath>

namespace spvrt::scalar {

std::optional<Value> buildIsUndefined(Builder &builder, Arithmetic op, Width width,
                                      std::span<const Value> operands) {
  using enum Arithmetic;
  Value a = operands[0], b = operands[operands.size() > 1 ? 1 : 0], last = operands.back();
  Width from = builder.widthOf(a);
  auto either = [&](Value x, Value y) { return builder.combine(Or, x, y); };
  auto both = [&](Value x, Value y) { return builder.combine(And, x, y); };
  auto is = [&](Value x, uint64_t bits) {
    return builder.compare(Equal, x, builder.like(x, bits));
  };
  auto exceedsWidth = [&](Value x) { return builder.compare(ULess, builder.like(x, from), x); };
  auto real = [&](double number) { return builder.constant(from, fromDouble(number, from)); };
  auto less = [&](Value x, Value y) { return builder.compare(FLess, x, y); };
  auto atMost = [&](Value x, Value y) { return builder.compare(FLessEqual, x, y); };
  auto isZero = [&](Value x) { return builder.compare(FEqual, x, real(0)); };
  auto isNan = [&](Value x) { return builder.invert(builder.compare(FEqual, x, x)); };
  auto unary = [&](Arithmetic function, Value x) { return builder.make(function, from, {x}); };

  switch (infoOf(op).domain) {
  case Domain::All:
    break;
  case Domain::NonZeroDivisor:
    return is(b, 0);
  case Domain::SignedQuotientFits:
    return either(is(b, 0), both(is(b, ~uint64_t{0}), is(a, signBitOf(from))));
  case Domain::PositiveRemainder:
    return either(builder.compare(SLess, a, builder.like(a, 0)),
                  builder.compare(SLess, b, builder.like(b, 1)));
  case Domain::ShiftWithinWidth:
    return builder.invert(builder.compare(ULess, b, builder.like(b, from)));
  case Domain::FieldWithinWidth: {
    Value offset = operands[operands.size() - 2];
    Value end =
        builder.combine(Add, builder.resize(offset, 32, false), builder.resize(last, 32, false));
    return either(either(exceedsWidth(offset), exceedsWidth(last)), exceedsWidth(end));
  }
  case Domain::UnsignedBounds:
    return builder.compare(ULess, last, b);
  case Domain::SignedBounds:
    return builder.compare(SLess, last, b);
  case Domain::NonZeroFloatDivisor:
    return isZero(b);
  case Domain::NoTie:
    return builder.compare(FEqual, unary(Fract, unary(FAbs, a)), real(0.5));
  case Domain::NoNan:
    return either(isNan(a), isNan(b));
  case Domain::OrderedBounds:
    return less(last, b);
  case Domain::NoNanAndOrderedBounds:
    return either(isNan(a), builder.invert(atMost(b, last)));
  case Domain::RisingEdges:
    return atMost(b, a);
  case Domain::FitsUnsigned:
    return builder.invert(both(less(real(-1), a), less(a, real(std::ldexp(1, width)))));
  case Domain::FitsSigned: {
    // A half's limit can be infinite, and infinity fits no integer.
    double limit = std::ldexp(1, width - 1);
    Value isAboveLeast =
        from == 16 && width > 16 ? less(real(-limit), a) : atMost(real(-limit), unary(Trunc, a));
    return builder.invert(both(isAboveLeast, less(a, real(limit))));
  }
  case Domain::ExponentFits: {
    Value exponent = builder.resize(b, std::max<Width>(builder.widthOf(b), 32), true);
    uint64_t largest = from == 64 ? 1024 : from == 32 ? 128 : 16;
    return builder.compare(SLess, builder.like(exponent, largest), exponent);
  }
  case Domain::NotNegative:
    return less(a, real(0));
  case Domain::Positive:
    return atMost(a, real(0));
  case Domain::PowerExists:
    return either(less(a, real(0)), both(isZero(a), atMost(b, real(0))));
  case Domain::AtMostOne:
    return less(real(1), unary(FAbs, a));
  case Domain::AtLeastOne:
    return less(a, real(1));
  case Domain::BelowOne:
    return atMost(real(1), unary(FAbs, a));
  case Domain::NotBothZero:
    return both(isZero(a), isZero(b));
  }
  return std::nullopt;
}

std::string describeOutside(Domain domain, const std::string &instruction) {
  using enum Domain;
  // clang-format off
  switch (domain) {
  case NonZeroDivisor: return "an integer is divided by zero";
  case SignedQuotientFits: return "an integer is divided by zero, or the least one by -1";
  case PositiveRemainder: return "a remainder is taken of a negative number, or by one below 1";
  case ShiftWithinWidth: return "an integer is shifted by its width or more";
  case FieldWithinWidth: return "a bit field reaches beyond its integer";
  case UnsignedBounds: case SignedBounds: case OrderedBounds: case RisingEdges:
    return "the bounds of " + instruction + " are crossed";
  case NoNanAndOrderedBounds: return instruction + " gets a NaN or crossed bounds";
  case NoTie: return "Round gets a number halfway between two integers";
  case NoNan: return instruction + " gets a NaN";
  case FitsUnsigned: case FitsSigned: return "a float does not fit the integer that is made of it";
  default: return instruction + " gets a number outside its domain";
  }
  // clang-format on
}

} // namespace spvrt::scalar
