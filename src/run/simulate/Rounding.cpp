// Rounding modes, denormals, and floats with an encoding of their own.

#include "run/simulate/Rounding.h"

#include "run/simulate/Machine.h"

#include <algorithm>
#include <cfenv>
#include <cmath>

namespace spvrt::simulate {
namespace {

using enum scalar::Arithmetic;
using Mode = spv::FPRoundingMode;
using scalar::Number;

/// An operation whose result is rounded correctly. To round twice in one direction does no harm.
uint64_t evaluateDirected(scalar::Arithmetic op, scalar::Width width, std::span<Number> operands,
                          Mode mode) {
  for (Number &each : op == UToF || op == SToF ? std::span<Number>() : operands)
    each = {64, std::bit_cast<uint64_t>(scalar::toDouble(each.bits, each.width))};
  std::fesetround(mode == Mode::RTZ ? FE_TOWARDZERO : mode == Mode::RTP ? FE_UPWARD : FE_DOWNWARD);
  uint64_t wide = scalar::evaluate(op, 64, operands);
  std::fesetround(FE_TONEAREST);
  return FloatFormat::ofWidth(width).encode(std::bit_cast<double>(wide), mode);
}

} // namespace

FloatFormat FloatFormat::ofWidth(uint32_t width) {
  return width == 16 ? FloatFormat{5, 10} : width == 32 ? FloatFormat{8, 23} : FloatFormat{11, 52};
}

std::optional<FloatFormat> FloatFormat::of(const model::Module &module, model::Id type) {
  while (module.scalar(type).bits == 0)
    type = module.element(type);
  const binary::Instruction &definition = module[type];
  if (definition.opcode() != spv::Op::OpTypeFloat)
    return std::nullopt;
  if (definition.operands.size() == 1)
    return ofWidth(definition.operand(0));
  std::string name = model::enumerantName("FPEncoding", definition.operand(1));
  if (name == "BFloat16KHR")
    return {{8, 7}};
  if (name == "Float8E4M3EXT")
    return {{4, 3, false}};
  if (name == "Float8E5M2EXT")
    return {{5, 2}};
  throw model::Unsupported("the encoding " + name + " is not simulated");
}

double FloatFormat::decode(uint64_t bits) const {
  if (fractionBits == 52)
    return std::bit_cast<double>(bits);
  if (fractionBits == 23)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  int top = (1 << exponentBits) - 1, exponent = static_cast<int>(bits >> fractionBits) & top;
  uint64_t one = uint64_t{1} << fractionBits, fraction = bits & (one - 1);
  // The power of two is put together from its bits, which is much faster than ldexp.
  auto scale =
      std::bit_cast<double>(uint64_t(std::max(exponent, 1) - top / 2 - fractionBits + 1023) << 52);
  double size = static_cast<double>(fraction + (exponent == 0 ? 0 : one)) * scale;
  if (exponent == top && (hasInfinity || fraction == one - 1))
    size = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits >> (exponentBits + fractionBits) & 1) != 0 ? -size : size;
}

uint64_t FloatFormat::encode(double number, Mode mode, bool saturates) const {
  if (fractionBits == 52)
    return std::bit_cast<uint64_t>(number);
  uint64_t signBit = uint64_t{1} << (exponentBits + fractionBits),
           sign = std::signbit(number) ? signBit : 0, one = uint64_t{1} << fractionBits,
           beyond = signBit - (hasInfinity ? one : 1);
  if (std::isnan(number))
    return sign | beyond | one / 2;
  if (std::isinf(number))
    return sign | (beyond - saturates);
  if (number == 0)
    return sign;
  int least = 2 - (1 << (exponentBits - 1)), exponent = std::max(std::ilogb(number), least);
  double scaled = std::ldexp(std::abs(number), fractionBits - exponent);
  bool shrinks = mode == Mode::RTZ || mode == (sign != 0 ? Mode::RTP : Mode::RTN);
  // A fraction that rounds up carries into the exponent.
  uint64_t bits = (uint64_t(exponent - least) << fractionBits) +
                  static_cast<uint64_t>(mode == Mode::RTE ? std::nearbyint(scaled)
                                        : shrinks         ? std::floor(scaled)
                                                          : std::ceil(scaled));
  return sign | std::min(bits, beyond - (saturates || shrinks));
}

uint64_t FloatFormat::flush(uint64_t bits) const {
  uint64_t signBit = uint64_t{1} << (exponentBits + fractionBits);
  return (bits & ~signBit) >> fractionBits == 0 ? bits & signBit : bits;
}

void Machine::applyFloatControls(Value value) {
  const Operation &operation = program.operations[value];
  Values operands = program.operandsOf(operation);
  bool isDot = operation.op == scalar::Op::Dot;
  if (!isDot && (operation.op != scalar::Op::Arithmetic || !isOfFloats(operation.arithmetic)))
    return;
  Mode mode = (operation.index & 4) != 0                        ? Mode(operation.index & 3)
              : (kernel.truncatedWidths & operation.width) != 0 ? Mode::RTZ
                                                                : Mode::RTE;
  if (mode == Mode::RTE && (kernel.flushedWidths & (operation.width | widthOf(operands[0]))) == 0)
    return;
  auto flushed = [&](Number number) -> Number {
    return {number.width, (kernel.flushedWidths & number.width) != 0
                              ? FloatFormat::ofWidth(number.width).flush(number.bits)
                              : number.bits};
  };
  auto step = [&](scalar::Arithmetic op, std::vector<Number> given) {
    bool isFromInteger = op == UToF || op == SToF;
    for (size_t index = 0; index < (isFromInteger ? 0 : op == Ldexp ? 1 : given.size()); ++index)
      given[index] = flushed(given[index]);
    bool isDirected = mode != Mode::RTE &&
                      ((op >= FAdd && op <= FDiv) || op == Fma || op == FConvert || isFromInteger);
    Number own{operation.width, isDirected ? evaluateDirected(op, operation.width, given, mode)
                                           : scalar::evaluate(op, operation.width, given)};
    return op == FToU || op == FToS ? own : flushed(own);
  };
  Register &own = registers[value];
  result->work += 40 * (own.isUniform ? 1 : active.size());
  for (uint32_t lane : Lanes(active).first(own.isUniform ? 1 : active.size())) {
    std::vector<Number> given;
    for (Value each : operands)
      given.push_back({widthOf(each), bitsAt(each, lane)});
    Number sum = isDot ? step(FMul, {given[0], given[1]}) : step(operation.arithmetic, given);
    for (size_t index = 2; isDot && index < given.size(); index += 2)
      sum = step(FAdd, {sum, step(FMul, {given[index], given[index + 1]})});
    own.isUniform ? makeUniform(own, sum.bits) : put(own, lane, sum.bits);
  }
}

void Machine::convert(Value value, const binary::Instruction &instruction) {
  using enum spv::Op;
  const model::Module &module = kernel.module;
  size_t first = instruction.opcode() == OpSpecConstantOp ? 1 : 0;
  spv::Op opcode = first == 0 ? instruction.opcode() : spv::Op(instruction.operand(0));
  std::optional<FloatFormat> from =
                                 FloatFormat::of(module, module[instruction.operand(first)].type),
                             to = FloatFormat::of(module, instruction.type);
  auto mode =
      Mode(module.decoration(instruction.result, spv::Decoration::FPRoundingMode).value_or(0));
  bool saturates =
      module.decoration(instruction.result, model::newer::kSaturatedToFloat8).has_value();
  Values given = argumentOf(value, first), other = argumentOf(value, first + 1);
  for (uint32_t lane : active) {
    auto numberOf = [&](Value each) {
      return from                      ? from->decode(bitsAt(each, lane))
             : opcode == OpConvertSToF ? static_cast<double>(signedAt(each, lane))
                                       : static_cast<double>(bitsAt(each, lane));
    };
    if (opcode == OpDot) {
      double sum = 0;
      for (size_t index = 0; index < other.size(); ++index)
        sum += numberOf(given[index]) * numberOf(other[index]);
      put(partOf(value, 0), lane, to->encode(sum),
          std::max(poisonOf(given, lane), poisonOf(other, lane)));
      continue;
    }
    for (uint32_t part = 0, parts = std::min<size_t>(countParts(value), given.size()); part < parts;
         ++part) {
      double number = numberOf(given[part]);
      scalar::Width width = widthOf(value + 1 + part);
      double limit = std::ldexp(1, width - (opcode == OpConvertFToS));
      bool fits =
          to || (number < limit && std::trunc(number) >= (opcode == OpConvertFToS ? -limit : 0));
      put(partOf(value, part), lane,
          to ? to->encode(number, mode, saturates) : plan::Scalar{.bits = width}.fromNumber(number),
          fits ? registers[given[part]].poisonAt(lane) : program.operations[value].instruction);
    }
  }
}

} // namespace spvrt::simulate
