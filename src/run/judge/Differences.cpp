#include "run/judge/Differences.h"

#include "run/harness/Varyings.h"
#include "support/Format.h"

namespace spvrt::run {

namespace {

/// Beyond so many, a distance in ULPs says only that two floats have little in common.
constexpr uint64_t kMostTellingUlps = 1 << 20;

std::string tellChange(const Difference &d) {
  std::string before = formatted("{} ({})", d.before, d.beforeBits),
              after = formatted("{} ({})", d.after, d.afterBits);
  if (!d.isWrittenAfter)
    return formatted("{} was not written, where the original writes {}", d.place, before);
  if (!d.isWrittenBefore)
    return formatted("{} became {}, where the original writes nothing", d.place, after);
  return formatted(
      "{}: {} became {}{}", d.place, before, after,
      d.ulps && d.ulps < kMostTellingUlps ? formatted(", {} apart", counted(*d.ulps, "ULP")) : "");
}

std::string tellLargestError(const Difference &d) {
  if (d.largestUlps == 0 || (d.wordsDiffering == 1 && d.ulps == d.largestUlps) ||
      !d.isWrittenBefore || !d.isWrittenAfter)
    return "";
  return formatted("; largest error {:.3g} absolute{}{}", d.largestAbsolute,
                   d.largestRelative == 0 ? "" : formatted(", {:.3g} relative", d.largestRelative),
                   d.largestUlps < kMostTellingUlps ? ", " + counted(d.largestUlps, "ULP") : "");
}

} // namespace

std::string explain(const Difference &difference) {
  const Difference &d = difference;
  return formatted("{}, {}; {} {}{}{}", d.resource, tellChange(d),
                   counted(d.wordsDiffering, "word"), d.wordsDiffering == 1 ? "differs" : "differ",
                   d.wordsDifferingInNanBits == 0
                       ? ""
                       : formatted(", {} only in NaN bits", d.wordsDifferingInNanBits),
                   tellLargestError(d));
}

std::string listOutputs(const Difference &difference) {
  constexpr size_t kMostNamed = 8;
  const Difference &d = difference;
  std::string text;
  if (d.differentOutputs.size() + d.roundedOutputs.size() + d.sameOutputs.size() < 2)
    return text;
  for (auto [label, names] :
       {std::pair("different", &d.differentOutputs), std::pair("rounding only", &d.roundedOutputs),
        std::pair("the same", &d.sameOutputs)}) {
    for (size_t index = 0; index < std::min(names->size(), kMostNamed); ++index)
      text += (index == 0 ? formatted("\n{}: ", label) : "; ") + (*names)[index];
    if (names->size() > kMostNamed)
      text += formatted("; and {} more", names->size() - kMostNamed);
  }
  return text;
}

void settleWrites(Verdict &verdict) {
  if (!verdict.difference)
    return;
  Difference &difference = *verdict.difference;
  std::string old = explain(difference);
  for (auto [trace, isWritten] : {std::pair(verdict.traces.data(), &difference.isWrittenBefore),
                                  std::pair(&verdict.traces[1], &difference.isWrittenAfter)})
    if (trace->store)
      *isWritten = trace->store != 0U;
  if (size_t at = verdict.reason.find(old); at != std::string::npos)
    verdict.reason.replace(at, old.size(), explain(difference));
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
  // Any other value that was there may have been written again, which only a trace can tell.
  if (plan::wordAt(resource.data, mismatch.place.offset / 32 * 4) == harness::kSentinel) {
    uint64_t start = plan::readBits(resource.data, mismatch.place.offset, scalar.bits);
    difference.isWrittenBefore = mismatch.before != start;
    difference.isWrittenAfter = mismatch.after != start;
  }
  return difference;
}

Finding findingOn(const Disagreement &found, Status status, Kind kind, std::string_view context) {
  Difference difference = describe(found.probe.plan, found.mismatch, found.pair.job.seed);
  Verdict verdict{status, kind, formatted("{}{}", context, explain(difference))};
  verdict.difference = std::move(difference);
  return {LaunchResult::Type::Compared, std::move(verdict), found.mismatch};
}

} // namespace spvrt::run
