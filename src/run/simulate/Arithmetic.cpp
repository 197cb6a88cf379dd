// Arithmetic on all lanes. The commonest operations on 32 bits have loops that the compiler
// vectorizes, and the rest go through scalar::evaluate.

#include "run/simulate/Machine.h"
#include "run/simulate/Rounding.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace spvrt::simulate {
namespace {

using enum scalar::Arithmetic;
using scalar::Op;
using scalar::Operation;

float real(uint32_t bits) { return std::bit_cast<float>(bits); }
uint32_t bitsOf(float number) { return std::bit_cast<uint32_t>(number); }

template <typename Function>
bool forAll(uint32_t lanes, uint32_t *__restrict out, const uint32_t *a, const uint32_t *b,
            Function function) {
  for (size_t lane = 0; lane < lanes; ++lane)
    out[lane] = function(a[lane], b[lane]);
  return true;
}

/// `at` gives each operand of a dot product or of an arithmetic operation.
template <typename Operands>
uint64_t evaluateWith(const Operation &operation, Operands at) {
  std::array<scalar::Number, 4> numbers{};
  if (operation.op != Op::Dot) {
    for (size_t index = 0; index < operation.operandCount; ++index)
      numbers[index] = at(index);
    return scalar::evaluate(operation.arithmetic, operation.width,
                            std::span(numbers).first(operation.operandCount));
  }
  for (size_t index = 0; index < operation.operandCount; index += 2) {
    numbers[1] = {operation.width,
                  scalar::evaluate(FMul, operation.width, std::array{at(index), at(index + 1)})};
    numbers[0] =
        index == 0 ? numbers[1]
                   : scalar::Number{operation.width, scalar::evaluate(FAdd, operation.width,
                                                                      std::span(numbers).first(2))};
  }
  return numbers[0].bits;
}

bool isFinite(scalar::Number number) {
  return std::isfinite(scalar::toDouble(number.bits, number.width));
}

bool isNan(scalar::Number number) {
  return std::isnan(scalar::toDouble(number.bits, number.width));
}

bool isZeroOrDenormal(scalar::Number number) {
  uint64_t size = number.bits & ~scalar::signBitOf(number.width);
  return size >> FloatFormat::ofWidth(number.width).fractionBits == 0;
}

bool isPowerOfTwo(scalar::Number number) {
  int exponent = 0;
  return std::abs(std::frexp(scalar::toDouble(number.bits, number.width), &exponent)) == 0.5;
}

} // namespace

bool Machine::computeQuickly(const Operation &operation, Register &own, uint32_t count) {
  scalar::Width from = program.operations[program.operandsOf(operation).back()].width;
  bool isBitwise = operation.arithmetic >= And && operation.arithmetic <= Xor;
  if (operation.op != Op::Arithmetic || operation.operandCount < 2 || own.isWide ||
      (!isBitwise && operation.arithmetic != Select &&
       (from != 32 || program.operations[program.operandsOf(operation)[0]].width != 32)))
    return false;
  auto wordsOf = [&](size_t index) {
    return count == 1 ? operand(operation, index).words : spread(operand(operation, index));
  };
  const uint32_t *a = wordsOf(0), *b = wordsOf(1);
  auto each = [&](auto function) { return forAll(count, own.words, a, b, function); };
  // clang-format off
  switch (operation.arithmetic) {
  case Add: return each(std::plus());
  case Sub: return each(std::minus());
  case Mul: return each(std::multiplies());
  case And: return each(std::bit_and());
  case Or: return each(std::bit_or());
  case Xor: return each(std::bit_xor());
  case UDiv: return each([](uint32_t x, uint32_t y) { return y ? x / y : 0; });
  case URem: return each([](uint32_t x, uint32_t y) { return y ? x % y : 0; });
  case Shl: return each([](uint32_t x, uint32_t y) { return x << (y & 31); });
  case LShr: return each([](uint32_t x, uint32_t y) { return x >> (y & 31); });
  case Equal: return each(std::equal_to());
  case ULess: return each(std::less());
  case SLess: return each([](int32_t x, int32_t y) { return x < y; });
  case FEqual: return each([](uint32_t x, uint32_t y) { return real(x) == real(y); });
  case FLess: return each([](uint32_t x, uint32_t y) { return real(x) < real(y); });
  case FLessEqual: return each([](uint32_t x, uint32_t y) { return real(x) <= real(y); });
  case FAdd: return each([](uint32_t x, uint32_t y) { return bitsOf(real(x) + real(y)); });
  case FSub: return each([](uint32_t x, uint32_t y) { return bitsOf(real(x) - real(y)); });
  case FMul: return each([](uint32_t x, uint32_t y) { return bitsOf(real(x) * real(y)); });
  case FDiv: return each([](uint32_t x, uint32_t y) { return bitsOf(real(x) / real(y)); });
  case FMin: return each([](uint32_t x, uint32_t y) { return real(y) < real(x) ? y : x; });
  case FMax: return each([](uint32_t x, uint32_t y) { return real(x) < real(y) ? y : x; });
  case Select: break;
  default: return false;
  }
  // clang-format on
  const uint32_t *c = wordsOf(2);
  uint32_t *__restrict out = own.words;
  for (size_t lane = 0; lane < count; ++lane) {
    uint32_t first = b[lane], second = c[lane];
    out[lane] = a[lane] != 0 ? first : second;
  }
  return true;
}

void Machine::compute(Value value) {
  const Operation &operation = program.operations[value];
  std::span<const Value> operands = program.operandsOf(operation);
  bool isUniform =
      std::ranges::all_of(operands, [&](Value each) { return registers[each].isUniform; });
  Register &own = fresh(value);
  if (computeQuickly(operation, own, isUniform ? 1 : lanes)) {
    own.isUniform = isUniform;
    own.isSpread = false;
    return;
  }
  auto at = [&](size_t index, uint32_t lane) {
    return scalar::Number{program.operations[operands[index]].width,
                          get(registers[operands[index]], lane)};
  };
  auto evaluate = [&](uint32_t lane) -> uint64_t {
    if (operation.op == Op::Pick)
      return at(std::min<uint64_t>(at(0, lane).bits + 1, operands.size() - 1), lane).bits;
    return evaluateWith(operation, [&](size_t index) { return at(index, lane); });
  };
  if (isUniform) {
    makeUniform(own, evaluate(0));
  } else {
    result->work += 8 * active.size();
    for (uint32_t lane : active)
      put(own, lane, evaluate(lane));
  }
}

void Machine::spreadPoison(Value value) {
  const Operation &operation = program.operations[value];
  std::span<const Value> operands = program.operandsOf(operation);
  const Kernel::Guard &guard = kernel.guards[value];
  for (Value step : guard.operations)
    compute(step);
  const Register *outside =
      guard.isUndefined == scalar::kNone ? nullptr : &registers[guard.isUndefined];
  if (outside && (outside->isUniform ? get(*outside, 0) == 0 : !anyActive(outside->words)))
    outside = nullptr;
  if (!outside &&
      std::ranges::all_of(operands, [&](Value each) { return registers[each].poison.empty(); }))
    return;
  result->work += 4 * active.size();
  Register &own = registers[value];
  bool chooses = operation.op == Op::Pick || operation.arithmetic == Select;
  // One operand decides these, whatever bits the other has.
  bool canBeDecided =
      operation.op == Op::Arithmetic &&
      (operation.arithmetic == And || operation.arithmetic == Or || operation.arithmetic == Mul);
  uint64_t deciding = operation.arithmetic == Or ? scalar::maskOf(operation.width) : 0;
  for (uint32_t lane : active) {
    uint32_t origin = outside && get(*outside, lane) != 0 ? operation.instruction : 0;
    bool isDecided = false;
    uint64_t first = get(registers[operands[0]], lane);
    for (size_t index = 0; index < operands.size(); ++index) {
      const Register &from = registers[operands[index]];
      if (chooses && index != 0 && index != (operation.op == Op::Pick ? first + 1 : 2 - first))
        continue;
      origin = from.poisonAt(lane) ? from.poisonAt(lane) : origin;
      isDecided |= canBeDecided && from.poisonAt(lane) == 0 && get(from, lane) == deciding;
    }
    if (origin != 0 && !isDecided) {
      own.poison.resize(lanes);
      own.poison[lane] = origin;
    }
  }
}

void Machine::addNoise(Value value) {
  const Operation &operation = program.operations[value];
  const plan::Noise &noise = *dispatch->conditions.noise;
  // A dot product rounds as a chain of these does.
  scalar::Arithmetic op = operation.op == Op::Dot ? Fma : operation.arithmetic;
  bool rounds = (op >= FAdd && op <= Fma) || op == FConvert || scalar::isApproximate(op);
  if (operation.op == Op::Pick || !rounds)
    return;
  bool isCorrectlyRounded = operation.op == Op::Arithmetic && op != FDiv && op != FRem &&
                            op != FMod && !scalar::isApproximate(op);
  const model::Module &module = kernel.entry.module;
  if (isCorrectlyRounded && !noise.staysInRange && operation.instruction != 0 &&
      module.decoration(module.instructions()[operation.instruction - 1].result,
                        spv::Decoration::NoContraction))
    return;
  // Terms that cancel give an exact sum, which in another order they do not. The same goes for the
  // terms within a formula.
  size_t movedOperands = op == FAdd || op == FSub                     ? 1
                         : op == FMul || op == FDiv || op == FConvert ? 0
                                                                      : operation.operandCount;
  auto moved = [&](scalar::Number number, bool mayBeExact) {
    uint64_t lastBits = number.width == 16 ? 0xF : 0xFFF;
    if (!mayBeExact || !noise.sparesExact || (number.bits & lastBits) != 0)
      number.bits = jitter(number.bits, number.width);
    return number;
  };
  Values operands = program.operandsOf(operation);
  Register &own = registers[value];
  own.isSpread = false;
  for (uint32_t lane = 0; lane < (own.isUniform ? 1 : lanes); ++lane) {
    auto given = [&](Value each) {
      return scalar::Number{program.operations[each].width, get(registers[each], lane)};
    };
    scalar::Number number{operation.width, get(own, lane)};
    if (noise.staysInRange) {
      if (isZeroOrDenormal(number) ||
          (!isFinite(number) && std::ranges::all_of(operands, isFinite, given)) ||
          (isNan(number) && std::ranges::none_of(operands, isNan, given)))
        put(own, lane, scalar::fromDouble(noise.replacement(), number.width), own.poisonAt(lane));
      continue;
    }
    if (movedOperands != 0) {
      scalar::Number other{number.width, evaluateWith(operation, [&](size_t index) {
                             scalar::Number each = given(operands[index]);
                             return index < movedOperands ? moved(each, true) : each;
                           })};
      number = isFinite(other) ? other : number;
    }
    bool mayBeExact =
        op == FDiv ? isPowerOfTwo(given(operands[1])) : op == Mix || !scalar::isApproximate(op);
    put(own, lane, moved(number, mayBeExact).bits, own.poisonAt(lane));
  }
}

} // namespace spvrt::simulate
