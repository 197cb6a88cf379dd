#include "run/judge/Differences.h"

#include "support/Format.h"

#include <cmath>

namespace spvrt::run {

std::string explain(const Difference &difference) {
  const Difference &d = difference;
  std::string largest;
  if (d.largestUlps != 0 && (d.wordsDiffering > 1 || d.ulps != d.largestUlps))
    largest = formatted("; largest error {:.3g} absolute, {:.3g} relative, {}", d.largestAbsolute,
                        d.largestRelative, counted(d.largestUlps, "ULP"));
  return formatted("{}, {}: {} ({}) became {} ({}){}; {} {}, {} only in NaN bits{}", d.resource,
                   d.place, d.before, d.beforeBits, d.after, d.afterBits,
                   d.ulps ? formatted(", {} apart", counted(*d.ulps, "ULP")) : "",
                   counted(d.wordsDiffering, "word"), d.wordsDiffering == 1 ? "differs" : "differ",
                   d.wordsDifferingInNanBits, largest);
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
                        .fill = plan.name,
                        .largestAbsolute = mismatch.largestAbsolute,
                        .largestRelative = mismatch.largestRelative,
                        .largestUlps = mismatch.largestUlps,
                        .ulpsHistogram = mismatch.ulpsHistogram};
  if (scalar.isFloat() && !scalar.isNan(mismatch.before) && !scalar.isNan(mismatch.after))
    difference.ulps = scalar.ulpsBetween(mismatch.before, mismatch.after);
  return difference;
}

Verdict judgeDifference(const plan::Plan &plan, const plan::Outcome &before,
                        const plan::Outcome &after, plan::Mismatch mismatch, uint64_t seed,
                        const Policy &policy) {
  bool mayVary = false;
  if (policy.endsOnCpu()) {
    // An integer that differs counts for more than a float.
    if (std::optional<plan::Mismatch> other =
            plan::compare(plan, before, after, {.ulps = UINT64_MAX, .nansAreEqual = true});
        other && !other->place.scalar.isFloat()) {
      other->words = mismatch.words;
      other->nanWords = mismatch.nanWords;
      mismatch = *other;
    }
    // Correctly rounded operations leave no room, but in NaNs, denormals and the sign of zero.
    plan::Scalar scalar = mismatch.place.scalar;
    auto isOrdinary = [&](uint64_t bits) {
      return std::isnormal(scalar.toNumber(bits)) && (bits & scalar.fromNumber(HUGE_VAL)) != 0;
    };
    bool isOpen = policy.floats.isInexact || (policy.floats.computes && plan.extreme);
    mayVary = scalar.isFloat() ? isOpen || mismatch.nanWords == mismatch.words ||
                                     (policy.floats.computes && !isOrdinary(mismatch.before) &&
                                      !isOrdinary(mismatch.after))
                               : isOpen && policy.floats.decides;
  }
  Difference difference = describe(plan, mismatch, seed);
  std::string text = explain(difference);
  Verdict verdict =
      mayVary
          ? Verdict::inconclusive(Kind::DriverRounding,
                                  "Vulkan lets float results vary, and from device to CPU " + text)
          : Verdict::fail(Kind::BitsDiffer,
                          (policy.endsOnCpu() ? "from device to CPU, " : "") + text);
  verdict.difference = std::move(difference);
  return verdict;
}

} // namespace spvrt::run
