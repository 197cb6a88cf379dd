#include "run/judge/Totals.h"

#include <algorithm>

namespace spvrt::run {

void Totals::add(const LaunchResult &result) {
  using enum LaunchResult::Type;
  launches += result.type != Final;
  if (result.type == Unclean) {
    ++unclean[result.first->gravestFault()];
    firstUnclean.emplace(result.first->gravestFault(), &result);
  } else if (result.type == SetAside && !firstSetAside) {
    firstSetAside = &result;
  }
  if (result.type != Compared)
    return;

  ++cleanLaunches;
  usefulLaunches += result.isUseful();
  usefulSingleLaunches += result.isUseful() && result.isSingleInvocation;
  usefulLonelyLaunches +=
      result.isUseful() && !result.isSingleInvocation && result.first->activeInvocations == 1U;
  mostWordsWritten = std::max(mostWordsWritten, result.written.words);
  for (bool isCandidate : {false, true})
    if (const std::optional<plan::Profile> &profile = isCandidate ? result.second : result.first) {
      covered[isCandidate].add(profile->coverage);
      if (!result.written.isAllNonFinite() &&
          (!result.first->poison || result.first->isPoisonFollowed) &&
          std::ranges::none_of(result.first->undefined, &plan::UndefinedOutput::isOfOperands))
        tested[isCandidate].add(profile->coverage);
    }
  hasFiniteValues |= result.written.hasFinite;
  if (nonFinitePlace.empty())
    nonFinitePlace = result.written.nonFinitePlace;

  if (!result.isUseful() || result.isSingleInvocation || !result.second)
    return;
  const std::optional<plan::BlindSpot> &own = result.second->blindSpot;
  hasSoughtAllRaces |= !own;
  if (hasSoughtAllRaces)
    blindSpot.reset();
  else if (!blindSpot || (blindSpot->isTotal && !own->isTotal))
    blindSpot = own;
}

bool Totals::mostlyRaces() const {
  return unclean.contains(Kind::Race) && 2 * unclean.at(Kind::Race) > launches;
}

bool Totals::isSingleInvocation() const {
  // Where most launches race, the others are clean because one invocation does all the work, or
  // because all happen to write the same.
  if (mostlyRaces() && 2 * (usefulSingleLaunches + usefulLonelyLaunches) > usefulLaunches)
    return true;
  uint64_t others = usefulLaunches - usefulSingleLaunches;
  return usefulSingleLaunches != 0 && others * 100 <= launches - usefulSingleLaunches;
}

bool Totals::lacksCoverage(bool ofCandidate, double percent) const {
  const std::vector<bool> &blocks = covered[ofCandidate].blocks;
  return static_cast<double>(std::ranges::count(blocks, true)) * 100 <
         percent * static_cast<double>(blocks.size());
}

Kind Totals::commonestFault() const {
  return std::ranges::max_element(unclean, {}, [](auto &each) { return each.second; })->first;
}

} // namespace spvrt::run
