// What depends on the undefined results that an instrumented copy has met. A driver gives each of
// them one value, and often the very one that the other version computes. So the copy is given
// others.

#include "run/judge/Probe.h"

#include <algorithm>

namespace spvrt::run {
namespace {

using plan::Form;

/// Where both versions meet undefined results and agree, so many searched launches are followed.
constexpr uint32_t kMostAgreeingLaunches = 16;

/// The observed words in which any outcome differs from the first.
std::vector<plan::ByteRange> findVaryingWords(const plan::Plan &plan,
                                              std::span<const Prober::Trial> trials) {
  std::vector<plan::ByteRange> ranges;
  for (uint32_t index = 0; index < plan.resources.size(); ++index) {
    const plan::Bytes &usual = trials[0].outcome.contents[index];
    for (size_t byte = 0; plan.resources[index].observed && byte < usual.size(); byte += 4) {
      if (std::ranges::all_of(trials, [&](const Prober::Trial &trial) {
            return plan::wordAt(trial.outcome.contents[index], byte) == plan::wordAt(usual, byte);
          }))
        continue;
      if (ranges.empty() || ranges.back().resource != index || ranges.back().end != byte)
        ranges.push_back({index, byte});
      ranges.back().end = std::min(byte + 4, usual.size());
    }
  }
  return ranges;
}

} // namespace

Prober::Dependents Prober::findDependents(const Probe &probe, Form form, bool isCandidate,
                                          std::initializer_list<int32_t> numbers) {
  std::vector<Trial> trials;
  for (std::initializer_list<int32_t> part :
       {{Form::kDriversResult, Form::kDriversResult}, numbers})
    for (int32_t number : part) {
      form.undefinedResult = number;
      trials.push_back({&probe, form});
    }
  run(trials, isCandidate);
  // What varies with the same results varies for another reason.
  if (!trials[0].profile || !trials[1].profile ||
      pair.compare(probe.plan, trials[0].outcome, trials[1].outcome))
    return {};
  if (std::ranges::any_of(trials, [](const Trial &trial) {
        return !trial.isSafe() || !trial.profile->neededBytes.empty();
      }))
    return {.hasAddress = true};
  return {.outputs = findVaryingWords(probe.plan, trials),
          .hasBranch = std::ranges::any_of(trials, [&](const Trial &trial) {
            return trial.profile->coverage.blocks != trials[0].profile->coverage.blocks;
          })};
}

bool Prober::usesUndefined(const Probe &probe, const Form &form) {
  Dependents found = findDependents(
      probe, form, true, {0, -1, 1, 2, 0x55555555, ~0x55555555, Form::kNan, INT32_MAX, INT32_MIN});
  return found.hasAddress || found.hasBranch || !found.outputs.empty();
}

void Prober::followPoison(Probe &probe, const Trial &second, const plan::Outcome &before) {
  bool bothHaveIt = probe.first->poison && probe.second->poison;
  // The versions themselves are run on fills, and may differ although their copies agree.
  bool isWanted = probe.launch.source == plan::Launch::Source::Fill || pair.chosenLaunch ||
                  (probe.second->poison && !bothHaveIt) ||
                  (bothHaveIt && agreeingLaunches++ < kMostAgreeingLaunches) ||
                  (probe.first->poison && pair.compare(probe.plan, before, second.outcome));
  for (bool isCandidate : {false, true}) {
    plan::Profile &profile = isCandidate ? *probe.second : *probe.first;
    if (!isWanted || !profile.poison || !profile.faults.empty() || probe.isUnclean())
      continue;
    Dependents found = findDependents(probe, second.form, isCandidate,
                                      {0, 1, 0x55555555, ~0x55555555, Form::kNan});
    if (found.hasAddress)
      profile.faults[Kind::UndefinedResult] = *profile.poison;
    for (plan::ByteRange range : found.outputs)
      profile.undefined.push_back({range, *profile.poison, true});
    profile.isPoisonFollowed = true;
  }
}

} // namespace spvrt::run
