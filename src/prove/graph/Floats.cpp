// The identities of floats that hold for every number, both zeros and both infinities. The bits of
// a NaN, and whether a denormal is flushed, are the driver's choice.

#include "prove/graph/Graph.h"

#include <algorithm>
#include <cmath>

namespace spvrt::prove {

using enum Arithmetic;

std::optional<Term> Graph::simplifyFloat(Arithmetic op, Width width,
                                         std::span<const Term> operands) {
  Term a = operands.front(), b = operands.back();
  auto numberOf = [&](Term term) {
    return bitsOf(term) ? scalar::toDouble(*bitsOf(term), width) : std::nan("");
  };
  auto negated = [&](Term term) { return make(FNeg, width, {term}); };
  auto isNegated = [&](Term term) { return nodes[term].is(FNeg) || numberOf(term) < 0; };
  auto commuted = [&] { return plain(op, width, {std::min(a, b), std::max(a, b)}); };
  if (op == FEqual)
    return commuted();
  if (settings.keepsFloats)
    return op == FAdd || op == FMul ? std::optional(commuted()) : std::nullopt;

  switch (op) {
  case FNeg:
    if (bitsOf(a))
      return like(a, *bitsOf(a) ^ scalar::signBitOf(width));
    return nodes[a].is(FNeg) ? std::optional(nodes[a].operands[0]) : std::nullopt;
  case FSub:
    return combine(FAdd, a, negated(b));
  case FAdd:
    for (auto [zero, other] : {std::pair(a, b), std::pair(b, a)})
      if (bitsOf(zero) == scalar::signBitOf(width))
        return other;
    return a == b && !nodes[a].hasUndefined
               ? combine(FMul, a, like(a, scalar::fromDouble(2, width)))
               : commuted();
  case FMul:
  case FDiv: {
    if (isNegated(a))
      return negated(combine(op, negated(a), b));
    if (isNegated(b))
      return negated(combine(op, a, negated(b)));
    if (numberOf(b) == 1)
      return a;
    if (op == FMul)
      return numberOf(a) == 1 ? b : commuted();
    // A power of two has an exact reciprocal, if that is a normal number.
    int exponent = 0;
    if (std::frexp(numberOf(b), &exponent) == 0.5 && std::abs(exponent) < (width == 16 ? 13 : 120))
      return combine(FMul, a, like(a, scalar::fromDouble(1 / numberOf(b), width)));
    return std::nullopt;
  }
  default:
    return std::nullopt;
  }
}

Term Graph::dot(std::span<const Term> factors) {
  Width width = widthOf(factors[0]);
  if (!settings.keepsFloats &&
      std::ranges::all_of(factors, [&](Term each) { return kindOf(each) == Kind::Constant; })) {
    Term sum = combine(FMul, factors[0], factors[1]);
    for (size_t index = 2; index < factors.size(); index += 2)
      sum = combine(FAdd, sum, combine(FMul, factors[index], factors[index + 1]));
    if (bitsOf(sum))
      return sum;
  }
  Terms ordered(factors.begin(), factors.end());
  for (size_t index = 0; index < ordered.size(); index += 2)
    if (ordered[index] > ordered[index + 1])
      std::swap(ordered[index], ordered[index + 1]);
  return intern({.kind = Kind::Dot, .width = width, .operands = ordered});
}

} // namespace spvrt::prove
