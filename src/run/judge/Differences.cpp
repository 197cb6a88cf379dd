#include "run/judge/Differences.h"

#include "support/Format.h"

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

Finding findingOn(const Disagreement &found, Status status, Kind kind, std::string_view context) {
  Difference difference = describe(found.probe.plan, found.mismatch, found.pair.job.seed);
  Verdict verdict{status, kind, formatted("{}{}", context, explain(difference))};
  verdict.difference = std::move(difference);
  return {LaunchResult::Type::Compared, std::move(verdict), found.mismatch};
}

} // namespace spvrt::run
