#include "run/judge/Probe.h"

#include <algorithm>

namespace spvrt::run {

std::optional<plan::Outcome> Prober::run(Probe &probe, bool isCandidate, uint32_t budget) {
  constexpr int kMostCrashes = 4;
  // Moving this many bytes takes about as long as one iteration of one invocation.
  constexpr uint64_t kBytesPerIteration = 8;
  std::optional<plan::Profile> &profile = isCandidate ? probe.second : probe.first;
  profile.reset();
  if (!works[isCandidate])
    return std::nullopt;
  plan::Profile report;
  std::optional<plan::Outcome> outcome =
      pair.execute(probe.plan, probe.launch, isCandidate, {.budget = budget}, &report);
  if (!outcome || !outcome->done()) {
    // A crash may be due to the launch. Anything else would happen again.
    works[isCandidate] =
        outcome && outcome->kind == plan::Outcome::Kind::Crashed && ++crashes < kMostCrashes;
    trouble = outcome ? outcome : trouble;
    return std::nullopt;
  }
  probe.cost += report.totalIterations;
  for (const plan::Resource &resource : probe.plan.resources)
    probe.cost += resource.data.size() / kBytesPerIteration;
  profile = std::move(report);
  return outcome;
}

Probe Prober::probe(plan::Launch launch, uint32_t budget) {
  // An index may come from another buffer, which must first be long enough itself.
  constexpr int kMostGrowths = 8;
  constexpr uint32_t kSecondChance = 1 << 20;
  Probe probe{.launch = std::move(launch), .budget = budget};
  for (int growths = 0; growths < kMostGrowths; ++growths) {
    probe.plan = pair.launcher.plan(probe.launch);
    probe.second.reset();
    std::optional<plan::Outcome> before = run(probe, false, budget);
    if (before && pair.launcher.grow(probe.launch, *probe.first, 0))
      continue;
    if (!before || probe.isUnclean())
      return probe;
    probe.written = plan::countWrittenWords(probe.plan, *before);

    uint64_t needed = probe.first->iterations;
    std::optional<plan::Outcome> after =
        run(probe, true, std::min<uint64_t>(budget + 8 * needed, 1U << 30));
    if (probe.secondFault() == Kind::DoesNotEnd && budget < kSecondChance)
      after = run(probe, true, std::clamp<uint64_t>(64 * needed, kSecondChance, 1U << 30));
    if (after && pair.launcher.grow(probe.launch, *probe.second, pair.version))
      continue;
    // A value that is undefined only in the second version does no harm unless it is written.
    if (probe.secondFault() == Kind::UndefinedResult)
      probe.second->fault = Kind::None;
    else
      probe.mayDiffer = !after || pair.compare(probe.plan, *before, *after);
    return probe;
  }
  probe.first->fault = Kind::OutOfBounds;
  probe.first->what = "its buffers are too short, however they grow";
  return probe;
}

} // namespace spvrt::run
