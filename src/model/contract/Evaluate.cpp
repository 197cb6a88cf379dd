// What a clause means, in scalar operations.

#include "model/contract/Contract.h"

#include <algorithm>

namespace spvrt::model {

using scalar::Arithmetic;
using scalar::Value;

/// Evaluates as GLSL does and notes where that overflows, or else with `isWide` in 64 bits. The
/// former gives the terms that a shader has too.
class Contract::Evaluator {
public:
  Evaluator(const Contract &contract, scalar::Builder &builder, const Clause &clause,
            std::span<const Typed> values, bool isWide, std::vector<Typed> *parts = nullptr)
      : isUndefined(builder.constant(1, 0)), overflows(isUndefined), contract(contract),
        builder(builder), clause(clause), values(values), isWide(isWide), parts(parts),
        isEvaluated(builder.constant(1, 1)) {}

  /// The condition that the clause holds.
  Value holds() {
    Value isTrue = test(clause.root);
    return builder.combine(Arithmetic::And, isTrue, builder.invert(isUndefined));
  }

  Typed evaluate(uint32_t index) {
    Typed result = compute(contract.nodes[index]);
    if (parts)
      parts->push_back(result);
    return result;
  }

  Value test(uint32_t index) {
    auto [value, type] = evaluate(index);
    if (type == kBoolean)
      return value;
    return builder.invert(builder.compare(type.isFloat() ? Arithmetic::FEqual : Arithmetic::Equal,
                                          value, builder.like(value, 0)));
  }

  /// The type in which two numbers are combined.
  Scalar commonType(Scalar a, Scalar b) const {
    for (Scalar *type : {&a, &b})
      if (isWide && !type->isFloat() && type->bits < 64)
        *type = {Scalar::Kind::Signed, 64};
      else if (type->bits < 32)
        *type = {type->isFloat() ? Scalar::Kind::Float : Scalar::Kind::Signed, 32};
    if (a.isFloat() != b.isFloat())
      return a.isFloat() ? a : b;
    return a.bits > b.bits || (a.bits == b.bits && a.kind == Scalar::Kind::Unsigned) ? a : b;
  }

  Value convert(Typed from, Scalar to) {
    bool isSigned = from.type.kind == Scalar::Kind::Signed;
    if (from.type == to)
      return from.value;
    if (to.isFloat())
      return builder.make(from.type.isFloat() ? Arithmetic::FConvert
                          : isSigned          ? Arithmetic::SToF
                                              : Arithmetic::UToF,
                          to.bits, {from.value});
    if (isSigned && to.kind == Scalar::Kind::Unsigned)
      note(overflows, builder.compare(Arithmetic::SLess, from.value, builder.like(from.value, 0)));
    return builder.resize(from.value, to.bits, isSigned);
  }

  Value isUndefined, overflows;
  /// Only sums, products and shifts to the left were applied to what may have overflowed, so the
  /// low bits of the result are right in any case.
  bool hasExactBits = true;

private:
  void note(Value &flag, Value condition) {
    flag = builder.combine(Arithmetic::Or, flag,
                           builder.combine(Arithmetic::And, isEvaluated, condition));
  }

  /// For an operand that is evaluated only under a condition.
  template <typename Compute>
  auto where(Value condition, const Compute &compute) {
    Value outer =
        std::exchange(isEvaluated, builder.combine(Arithmetic::And, isEvaluated, condition));
    auto result = compute();
    isEvaluated = outer;
    return result;
  }

  Typed apply(Arithmetic op, Scalar type, Value a, Value b) {
    using enum Arithmetic;
    if (std::optional<Value> isOutside =
            scalar::buildIsUndefined(builder, op, type.bits, std::array{a, b}))
      note(isUndefined, *isOutside);
    Value result = builder.combine(op, a, b);
    if (type.bits == 32 && (op == Add || op == Sub || op == Mul || op == Shl)) {
      mayHaveOverflowed = true;
      auto widen = [&](Value each) {
        return builder.resize(each, 64, type.kind == Scalar::Kind::Signed);
      };
      note(overflows, builder.invert(builder.compare(Equal, widen(result),
                                                     builder.combine(op, widen(a), widen(b)))));
    }
    return {result, type};
  }

  Typed compute(const Node &node) {
    using enum Operator;
    const std::vector<uint32_t> &operands = node.operands;
    switch (node.op) {
    case Literal:
      return {builder.constant(node.type.bits, node.data), node.type};
    case Name:
      return values[node.data];
    case Not:
      hasExactBits = false;
      return {builder.invert(test(operands[0])), kBoolean};
    case And:
    case Or: {
      hasExactBits = false;
      Value first = test(operands[0]);
      Value second =
          where(node.op == And ? first : builder.invert(first), [&] { return test(operands[1]); });
      return {builder.combine(node.op == And ? Arithmetic::And : Arithmetic::Or, first, second),
              kBoolean};
    }
    case Choose: {
      hasExactBits = false;
      Value condition = test(operands[0]);
      Typed then = where(condition, [&] { return evaluate(operands[1]); });
      Typed otherwise = where(builder.invert(condition), [&] { return evaluate(operands[2]); });
      Scalar type = commonType(then.type, otherwise.type);
      return {builder.select(condition, convert(then, type), convert(otherwise, type)), type};
    }
    default:
      Typed first = evaluate(operands[0]),
            second = operands.size() > 1 ? evaluate(operands[1]) : first;
      bool keepsBits =
          node.op == Add || node.op == Subtract || node.op == Multiply || node.op == Negate;
      hasExactBits &= keepsBits
                          ? first.type.bits == second.type.bits
                          : !mayHaveOverflowed &&
                                (node.op == ShiftLeft || first.type.kind == second.type.kind ||
                                 contract.nodes[operands.back()].op == Literal);
      return computeNumbers(node.op, first, second);
    }
  }

  Typed computeNumbers(Operator op, Typed first, Typed second) {
    using enum Arithmetic;
    bool shifts = op == Operator::ShiftLeft || op == Operator::ShiftRight;
    Scalar type = commonType(first.type, shifts ? first.type : second.type);
    if ((first.type.isFloat() || second.type.isFloat()) &&
        (op >= Operator::Remainder || op == Operator::Complement))
      throw TypeError("the assumption '" + clause.text + "' uses a float as an integer");
    // `1 < n & 4` compares first, which is hardly what was meant.
    if ((first.type == kBoolean) != (second.type == kBoolean) && op >= Operator::Remainder)
      throw TypeError("the assumption '" + clause.text +
                      "' combines the bits of a number and a comparison; add parentheses");
    Value a = convert(first, type), b = convert(second, type);
    auto byType = [&](Arithmetic ofUnsigned, Arithmetic ofSigned, Arithmetic ofFloat) {
      return type.isFloat() ? ofFloat : type.kind == Scalar::Kind::Signed ? ofSigned : ofUnsigned;
    };
    auto less = [&](Value x, Value y) {
      return builder.compare(byType(ULess, SLess, FLess), x, y);
    };
    auto atMost = [&](Value x, Value y) {
      return type.isFloat() ? builder.compare(FLessEqual, x, y) : builder.invert(less(y, x));
    };
    auto equal = [&] { return builder.compare(byType(Equal, Equal, FEqual), a, b); };
    // clang-format off
    switch (op) {
    case Operator::Equal: return {equal(), kBoolean};
    case Operator::Unequal: return {builder.invert(equal()), kBoolean};
    case Operator::Less: return {less(a, b), kBoolean};
    case Operator::LessEqual: return {atMost(a, b), kBoolean};
    case Operator::Greater: return {less(b, a), kBoolean};
    case Operator::GreaterEqual: return {atMost(b, a), kBoolean};
    case Operator::Negate: return apply(byType(Sub, Sub, FSub), type, builder.like(a, 0), a);
    case Operator::Complement: return {builder.invert(a), type};
    case Operator::Add: return apply(byType(Add, Add, FAdd), type, a, b);
    case Operator::Subtract: return apply(byType(Sub, Sub, FSub), type, a, b);
    case Operator::Multiply: return apply(byType(Mul, Mul, FMul), type, a, b);
    case Operator::Divide: return apply(byType(UDiv, SDiv, FDiv), type, a, b);
    case Operator::Min: return {builder.select(less(b, a), b, a), type};
    case Operator::Max: return {builder.select(less(a, b), b, a), type};
    case Operator::Remainder: return apply(byType(URem, SMod, FMod), type, a, b);
    case Operator::BitOr: return apply(Or, type, a, b);
    case Operator::BitXor: return apply(Xor, type, a, b);
    case Operator::BitAnd: return apply(And, type, a, b);
    case Operator::ShiftLeft:
      note(isUndefined, builder.compare(ULess, builder.like(b, 31), b)); // So that 64 bits hold it.
      return apply(Shl, type, a, b);
    case Operator::ShiftRight: return apply(byType(LShr, AShr, AShr), type, a, b);
    default:
      return {builder.make(op == Operator::FindMsb ? FindMsb : BitCount, type.bits, {a}),
              {Scalar::Kind::Signed, type.bits}};
    }
    // clang-format on
  }

  const Contract &contract;
  scalar::Builder &builder;
  const Clause &clause;
  std::span<const Typed> values;
  bool isWide, mayHaveOverflowed = false;
  std::vector<Typed> *parts;
  /// False in an operand that `&&`, `||` or `?:` skips.
  Value isEvaluated;
};

std::set<uint64_t> Contract::integersIn(const Clause &clause) const {
  std::set<uint64_t> found;
  for (std::vector<uint32_t> pending{clause.root}; !pending.empty();) {
    const Node &node = nodes[pending.back()];
    pending.pop_back();
    if (node.op == Operator::Literal && !node.type.isFloat())
      found.insert(node.data);
    pending.insert(pending.end(), node.operands.begin(), node.operands.end());
  }
  return found;
}

bool HostInput::liesIn(const Module &module, Id variable) const {
  StorageClass storage = module.storage(variable);
  if (kind != Kind::Member && kind != Kind::Length)
    return false;
  if (!setAndBinding)
    return storage == StorageClass::PushConstant;
  return (storage == StorageClass::Uniform || storage == StorageClass::StorageBuffer) &&
         module.decoration(variable, Decoration::DescriptorSet).value_or(0) ==
             setAndBinding->first &&
         module.decoration(variable, Decoration::Binding) == setAndBinding->second;
}

Value Contract::build(scalar::Builder &builder, const Clause &clause, std::span<const Typed> values,
                      std::vector<Typed> *parts) const {
  Evaluator narrow(*this, builder, clause, values, false),
      wide(*this, builder, clause, values, true, parts);
  Value asInGlsl = narrow.holds(), exactly = wide.holds();
  return builder.select(builder.combine(Arithmetic::Or, narrow.overflows, narrow.isUndefined),
                        exactly, asInGlsl);
}

std::optional<std::pair<uint32_t, Value>>
Contract::buildDefinition(scalar::Builder &builder, const Clause &clause,
                          std::span<const Typed> values) const {
  const Node &root = nodes[clause.root];
  for (size_t side = 0; root.op == Operator::Equal && side < 2; ++side) {
    const Node &own = nodes[root.operands[side]];
    std::set<uint32_t> others;
    addNames(root.operands[1 - side], others);
    if (own.op != Operator::Name || others.contains(own.data))
      continue;
    Evaluator evaluator(*this, builder, clause, values, false);
    Typed expression = evaluator.evaluate(root.operands[1 - side]);
    Scalar type = values[own.data].type, common = evaluator.commonType(type, expression.type);
    if (!common.isFloat() && type != kBoolean && evaluator.hasExactBits &&
        type.bits <= std::max<uint8_t>(expression.type.bits, 32))
      return std::pair(uint32_t(own.data),
                       builder.resize(evaluator.convert(expression, common), type.bits, false));
  }
  return std::nullopt;
}

} // namespace spvrt::model
