#include "run/Differences.h"

namespace spvrt::run {

std::string explain(const Difference &difference) {
  std::string text = difference.resource + ", " + difference.place + ": " + difference.before +
                     " (" + difference.beforeBits + ") became " + difference.after + " (" +
                     difference.afterBits + ")";
  if (difference.ulps)
    text += ", " + std::to_string(*difference.ulps) + (*difference.ulps == 1 ? " ULP" : " ULPs") +
            " apart";
  return text + "; " + std::to_string(difference.wordsDiffering) +
         (difference.wordsDiffering == 1 ? " word differs, " : " words differ, ") +
         std::to_string(difference.wordsDifferingInNanBits) + " only in NaN bits" +
         (difference.fill.empty() ? ""
                                  : " (--seed " + std::to_string(difference.seed) + ", fill '" +
                                        difference.fill + "')");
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

} // namespace spvrt::run
