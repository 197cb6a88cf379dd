#include "run/judge/Differences.h"

#include "support/Format.h"

namespace spvrt::run {

std::string explain(const Difference &difference) {
  const Difference &d = difference;
  return formatted("{}, {}: {} ({}) became {} ({}){}; {} {}, {} only in NaN bits{}", d.resource,
                   d.place, d.before, d.beforeBits, d.after, d.afterBits,
                   d.ulps ? formatted(", {} apart", counted(*d.ulps, "ULP")) : "",
                   counted(d.wordsDiffering, "word"), d.wordsDiffering == 1 ? "differs" : "differ",
                   d.wordsDifferingInNanBits,
                   d.fill.empty() ? "" : formatted(" (--seed {}, fill '{}')", d.seed, d.fill));
}

Difference describe(const plan::Plan &plan, const plan::Mismatch &mismatch, uint64_t seed) {
  const plan::Resource &resource = plan.resources[mismatch.resource];
  plan::Scalar scalar = mismatch.place.scalar;
  Difference difference{.resource = resource.name,
                        .place = plan::describe(resource, mismatch.place),
                        .beforeBits = scalar.toHex(mismatch.before),
                        .afterBits = scalar.toHex(mismatch.after),
                        .before = scalar.toText(mismatch.before),
                        .after = scalar.toText(mismatch.after),
                        .wordsDiffering = mismatch.words,
                        .wordsDifferingInNanBits = mismatch.nanWords,
                        .seed = seed,
                        .fill = plan.name};
  if (scalar.isFloat() && !scalar.isNan(mismatch.before) && !scalar.isNan(mismatch.after))
    difference.ulps = scalar.ulpsBetween(mismatch.before, mismatch.after);
  return difference;
}

Verdict judgeDifference(const plan::Plan &plan, const plan::Outcome &before,
                        const plan::Outcome &after, plan::Mismatch mismatch, uint64_t seed,
                        const Policy &policy) {
  bool mayVary = false;
  if (policy.spansBackends()) {
    // An integer that differs counts for more than a float.
    if (std::optional<plan::Mismatch> other = plan::compare(plan, before, after, UINT64_MAX);
        other && !other->place.scalar.isFloat())
      mismatch = {other->resource, other->place,   other->before,
                  other->after,    mismatch.words, mismatch.nanWords};
    mayVary = mismatch.place.scalar.isFloat()
                  ? policy.floats.computes || mismatch.nanWords == mismatch.words
                  : policy.floats.computes && policy.floats.decides;
  }
  Difference difference = describe(plan, mismatch, seed);
  std::string text = explain(difference);
  Verdict verdict =
      mayVary
          ? Verdict::inconclusive(Kind::DriverRounding,
                                  "Vulkan lets float results vary, and from device to CPU " + text)
          : Verdict::fail(Kind::BitsDiffer,
                          (policy.spansBackends() ? "from device to CPU, " : "") + text);
  verdict.difference = std::move(difference);
  return verdict;
}

} // namespace spvrt::run
