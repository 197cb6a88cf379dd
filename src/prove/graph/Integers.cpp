// Integers, as polynomials modulo a power of two.

#include "prove/graph/Graph.h"

#include <algorithm>
#include <bit>

namespace spvrt::prove {
namespace {

using enum Arithmetic;
using scalar::maskOf;
using scalar::signBitOf;

/// A longer sum, or a product of more factors, counts as one unknown. That bounds each step.
constexpr size_t kMostSummands = 24, kMostFactors = 8, kMostProducts = 64;

} // namespace

struct Graph::Polynomial {
  uint64_t constant = 0;
  /// Each monomial with its coefficient.
  std::vector<std::pair<Term, uint64_t>> summands;
};

Graph::Polynomial Graph::expand(Term term) const {
  const Node &node = nodes[term];
  if (node.kind == Kind::Constant)
    return {node.data};
  if (node.kind != Kind::Sum || node.operands.size() > 2 * kMostSummands)
    return {0, {{term, 1}}};
  Polynomial polynomial{node.data};
  polynomial.summands.reserve(node.operands.size() / 2 + 2);
  for (size_t index = 0; index < node.operands.size(); index += 2)
    polynomial.summands.emplace_back(node.operands[index + 1], nodes[node.operands[index]].data);
  return polynomial;
}

/// kNoTerm if undefined values would cancel: each use of one may see other bits.
Term Graph::collect(Polynomial polynomial, Width width) {
  auto &summands = polynomial.summands;
  std::ranges::sort(summands);
  Terms operands;
  operands.reserve(2 * summands.size());
  for (size_t index = 0; index < summands.size();) {
    Term monomial = summands[index].first;
    uint64_t coefficient = 0;
    size_t first = index;
    for (; index < summands.size() && summands[index].first == monomial; ++index)
      coefficient += summands[index].second;
    if (index - first > 1 && nodes[monomial].hasUndefined)
      return kNoTerm;
    if ((coefficient & maskOf(width)) != 0)
      operands.insert(operands.end(), {constant(width, coefficient), monomial});
  }
  uint64_t rest = polynomial.constant & maskOf(width);
  if (operands.empty())
    return constant(width, rest);
  if (operands.size() == 2 && rest == 0 && bitsOf(operands[0]) == 1)
    return operands[1];
  return intern({.kind = Kind::Sum, .width = width, .data = rest, .operands = operands});
}

Term Graph::addMultiple(Term a, Term b, uint64_t factor) {
  Polynomial sum = expand(a), other = expand(b);
  sum.constant += factor * other.constant;
  for (auto [monomial, coefficient] : other.summands)
    sum.summands.emplace_back(monomial, factor * coefficient);
  if (Term term = collect(std::move(sum), widthOf(a)))
    return term;
  Term scaled = multiply(b, like(b, factor));
  return plain(Add, widthOf(a), {std::min(a, scaled), std::max(a, scaled)});
}

Term Graph::multiply(Term a, Term b) {
  Width width = widthOf(a);
  Polynomial left = expand(a), right = expand(b), product{left.constant * right.constant};
  auto whole = [&] { return plain(Mul, width, {std::min(a, b), std::max(a, b)}); };
  if (left.summands.size() * right.summands.size() > kMostProducts)
    return whole();
  for (auto [own, other] : {std::pair(&left, &right), std::pair(&right, &left)})
    for (auto [monomial, coefficient] : own->summands)
      if (other->constant != 0)
        product.summands.emplace_back(monomial, coefficient * other->constant);
  for (auto [x, p] : left.summands)
    for (auto [y, q] : right.summands) {
      Terms factors;
      for (Term each : {x, y})
        if (kindOf(each) == Kind::Product)
          std::ranges::copy(nodes[each].operands, std::back_inserter(factors));
        else
          factors.push_back(each);
      if (factors.size() > kMostFactors)
        return whole();
      std::ranges::sort(factors);
      product.summands.emplace_back(
          intern({.kind = Kind::Product, .width = width, .operands = factors}), p * q);
    }
  Term term = collect(std::move(product), width);
  return term ? term : whole();
}

Term Graph::halve(Term number, Term times) {
  Term none = constant(32, 0), highest = make(FindMsb, 32, {number});
  Term bits =
      select(compare(Equal, number, like(number, 0)), none, combine(Add, highest, constant(32, 1)));
  return select(compare(ULess, times, bits), combine(LShr, number, times), like(number, 0));
}

Term Graph::equal(Term a, Term b) {
  Width width = widthOf(a);
  if (width == 1)
    return negate(differ(a, b));
  // A number that is halved is 0 just when all its bits are gone.
  if (bitsOf(b) == 0 && kindOf(a) == Kind::Merge)
    for (Arm arm : armsOf(a))
      if (Node shift = nodes[arm.value]; shift.is(LShr) && widthOf(shift.operands[1]) == 32 &&
                                         !shift.hasUndefined &&
                                         halve(shift.operands[0], shift.operands[1]) == a)
        return negate(arm.guard);
  Polynomial difference = expand(addMultiple(a, b, ~uint64_t{0}));
  uint64_t rest = -std::exchange(difference.constant, 0);
  if (difference.summands.empty())
    return constant(1, (rest & maskOf(width)) == 0);
  if ((difference.summands[0].second & signBitOf(width)) != 0) {
    rest = -rest;
    for (auto &summand : difference.summands)
      summand.second = -summand.second;
  }
  std::array operands{collect(std::move(difference), width), constant(width, rest)};
  std::optional<Term> chosen = applyToArms(Equal, 1, operands);
  return chosen ? *chosen : plain(Equal, 1, {operands[0], operands[1]});
}

/// A constant ends up on the right, and a test for the least value is an equation.
Term Graph::less(Arithmetic op, Term a, Term b) {
  Width width = widthOf(a);
  uint64_t least = op == SLess ? signBitOf(width) : 0, greatest = (least - 1) & maskOf(width);
  if ((a == b && !nodes[a].hasUndefined) || bitsOf(b) == least || bitsOf(a) == greatest)
    return kFalse;
  // `a < max(a, n)` is `a < n`.
  if (std::vector<Arm> arms = kindOf(b) == Kind::Merge ? armsOf(b) : std::vector<Arm>();
      !arms.empty())
    if (auto own = std::ranges::find(arms, a, &Arm::value); own != arms.end())
      if (Term other = prune(b, negate(own->guard)); other != b && !nodes[a].hasUndefined)
        if (Term isLess = compare(op, a, other); select(isLess, other, a) == b)
          return isLess;
  if (std::optional<uint64_t> bound = bitsOf(a))
    return negate(compare(op, b, like(a, *bound + 1)));
  if (bitsOf(b) == least + 1)
    return equal(a, like(a, least));
  return plain(op, 1, {a, b});
}

Term Graph::bitwise(Arithmetic op, Term a, Term b) {
  Width width = widthOf(a);
  if (width == 1)
    return op == And ? both(a, b) : op == Or ? either(a, b) : differ(a, b);
  if (bitsOf(a) || (a > b && !bitsOf(b)))
    std::swap(a, b);
  if (a == b && !nodes[a].hasUndefined)
    return op == Xor ? like(a, 0) : a;
  std::optional<uint64_t> mask = bitsOf(b);
  if (!mask)
    return plain(op, width, {a, b});
  if (*mask == 0)
    return op == And ? b : a;
  if (*mask == maskOf(width))
    return op == And ? a : op == Or ? b : addMultiple(b, a, ~uint64_t{0});
  if (Node inner = nodes[a]; inner.is(op) && bitsOf(inner.operands[1]))
    return combine(op, inner.operands[0], combine(op, inner.operands[1], b));
  // The low bits of a sum rest on the low bits of its coefficients alone.
  if (op == And && kindOf(a) == Kind::Sum) {
    Polynomial low = expand(a);
    uint64_t kept = maskOf(std::bit_width(*mask));
    low.constant &= kept;
    for (auto &summand : low.summands)
      summand.second &= kept;
    if (Term reduced = collect(std::move(low), width); reduced != a)
      return combine(And, reduced, b);
  }
  return plain(op, width, {a, b});
}

std::optional<Term> Graph::simplifyInteger(Arithmetic op, Width width,
                                           std::span<const Term> operands) {
  Term a = operands.front(), b = operands.back();
  Node first = nodes[a];
  std::optional<uint64_t> number = bitsOf(b);
  switch (op) {
  case Add:
  case Sub:
    return addMultiple(a, b, op == Add ? 1 : ~uint64_t{0});
  case Mul:
    return multiply(a, b);
  case Equal:
    return equal(a, b);
  case ULess:
  case SLess:
    return less(op, a, b);
  case And:
  case Or:
  case Xor:
    return bitwise(op, a, b);
  case UMulHigh:
  case SMulHigh:
    return plain(op, width, {std::min(a, b), std::max(a, b)});
  case Shl:
  case LShr:
  case AShr:
    if (!number || *number >= width)
      return std::nullopt;
    if (op == Shl || *number == 0)
      return multiply(a, like(a, uint64_t{1} << *number));
    if (std::optional<uint64_t> inner = first.is(op) ? bitsOf(first.operands[1]) : std::nullopt;
        inner && *inner < width && *inner + *number < width)
      return combine(op, first.operands[0], like(a, *inner + *number));
    return plain(op, width, {a, like(a, *number)});
  case UDiv:
    if (number && std::has_single_bit(*number))
      return combine(LShr, a, like(a, std::countr_zero(*number)));
    if (Node divisor = nodes[b]; divisor.is(Shl) && bitsOf(divisor.operands[0]) == 1)
      return combine(LShr, a, divisor.operands[1]);
    return std::nullopt;
  case URem:
    if (number && std::has_single_bit(*number))
      return combine(And, a, like(a, *number - 1));
    // Each division also requires its divisor not to be 0.
    return combine(Sub, a, combine(Mul, combine(UDiv, a, b), b));
  case SDiv:
    return number == 1 ? std::optional(a) : std::nullopt;
  case UResize:
  case SResize:
    if (first.width == width)
      return a;
    if (first.is(UResize) || first.is(SResize)) {
      Term source = first.operands[0];
      if (width < first.width)
        return resize(source, width, first.op == SResize);
      if (widthOf(source) < first.width && (first.op == UResize || op == SResize))
        return resize(source, width, first.op == SResize);
    }
    return plain(width < first.width ? UResize : op, width, {a});
  default:
    return std::nullopt;
  }
}

} // namespace spvrt::prove
