#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace spvrt::scalar {

/// The operands for which an operation has a defined result.
enum class Domain : uint8_t {
  All,
  NonZeroDivisor,
  /// A divisor other than 0, and not the least integer divided by -1.
  SignedQuotientFits,
  /// Vulkan defines a signed remainder only for a positive divisor and a dividend of 0 or more.
  PositiveRemainder,
  ShiftWithinWidth,
  FieldWithinWidth,
  UnsignedBounds,
  SignedBounds,
  NonZeroFloatDivisor,
  NoTie,
  NoNan,
  OrderedBounds,
  NoNanAndOrderedBounds,
  RisingEdges,
  FitsUnsigned,
  FitsSigned,
  ExponentFits,
  NotNegative,
  Positive,
  PowerExists,
  AtMostOne,
  AtLeastOne,
  BelowOne,
  NotBothZero,
};

enum class Arithmetic : uint8_t {
#define SPVRT_OPERATION(name, operands, domain) name,
#include "model/scalar/Operations.def"
};

struct ArithmeticInfo {
  std::string_view name;
  uint8_t operands;
  Domain domain;
};

constexpr ArithmeticInfo kArithmetic[] = {
#define SPVRT_OPERATION(name, operands, domain) {#name, operands, Domain::domain},
#include "model/scalar/Operations.def"
};

constexpr const ArithmeticInfo &infoOf(Arithmetic op) { return kArithmetic[uint8_t(op)]; }
constexpr bool isOfFloats(Arithmetic op) { return op >= Arithmetic::FEqual; }
/// Whether devices differ in its result by more than the direction of one rounding.
constexpr bool isApproximate(Arithmetic op) { return op >= Arithmetic::Mix; }

/// In bits. A boolean has 1.
using Width = uint8_t;

constexpr uint64_t maskOf(Width width) {
  return width >= 64 ? ~uint64_t{0} : (uint64_t{1} << width) - 1;
}
constexpr uint64_t signBitOf(Width width) { return uint64_t{1} << (width - 1); }
constexpr int64_t toSigned(uint64_t bits, Width width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}
double toDouble(uint64_t bits, Width width);
uint64_t fromDouble(double number, Width width);

struct Number {
  Width width;
  uint64_t bits;
};

/// The result of an operation, with floats rounded to nearest. It is arbitrary, and the same each
/// time, outside the operation's domain.
uint64_t evaluate(Arithmetic op, Width width, std::span<const Number> operands);

/// What a Builder has made.
using Value = uint32_t;

/// Makes scalar expressions of some kind: operations of a program, terms of a proof, or numbers.
class Builder {
public:
  virtual ~Builder() = default;

  virtual Value constant(Width width, uint64_t bits) = 0;
  virtual Value apply(Arithmetic op, Width width, std::span<const Value> operands) = 0;
  virtual Width widthOf(Value value) const = 0;

  Value make(Arithmetic op, Width width, std::initializer_list<Value> operands) {
    return apply(op, width, operands);
  }
  /// For a result that is as wide as the first operand.
  Value combine(Arithmetic op, Value a, Value b) { return make(op, widthOf(a), {a, b}); }
  Value compare(Arithmetic op, Value a, Value b) { return make(op, 1, {a, b}); }
  Value select(Value condition, Value a, Value b) {
    return make(Arithmetic::Select, widthOf(a), {condition, a, b});
  }
  /// A constant that is as wide as `model`.
  Value like(Value model, uint64_t bits) {
    return constant(widthOf(model), bits & maskOf(widthOf(model)));
  }
  Value invert(Value a) { return combine(Arithmetic::Xor, a, like(a, ~uint64_t{0})); }
  Value resize(Value a, Width width, bool isSigned) {
    return widthOf(a) == width
               ? a
               : make(isSigned ? Arithmetic::SResize : Arithmetic::UResize, width, {a});
  }
};

/// Builds nothing but numbers.
class Folder : public Builder {
public:
  Value constant(Width width, uint64_t bits) override;
  Value apply(Arithmetic op, Width width, std::span<const Value> operands) override;
  Width widthOf(Value value) const override { return numbers[value].width; }
  uint64_t bitsOf(Value value) const { return numbers[value].bits; }

private:
  std::vector<Number> numbers;
};

/// The condition under which the operands lie outside the domain of `op`, whose result has `width`
/// bits. Nothing if its domain is `All`.
std::optional<Value> buildIsUndefined(Builder &builder, Arithmetic op, Width width,
                                      std::span<const Value> operands);

/// What has happened where the operands of an instruction lie outside a domain, as a clause.
std::string describeOutside(Domain domain, const std::string &instruction);

} // namespace spvrt::scalar
