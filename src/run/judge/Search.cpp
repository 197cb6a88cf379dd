#include "run/judge/Search.h"

#include "run/judge/Examine.h"
#include "run/judge/Footprint.h"

#include "run/judge/Simulated.h"
#include "run/judge/Totals.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::run {
namespace {

using plan::Launch;
using Source = Launch::Source;

/// The iterations of all invocations of a searched launch.
constexpr uint64_t kSearchedIterations = 1 << 21;
/// The search ends early once it has cost this much for each launch of its budget.
constexpr uint64_t kCostPerLaunch = 1 << 18;
/// After this many crashes, the launches that remain are unlikely to do better.
constexpr int kMostCrashes = 4;
/// Changed code that fewer launches have reached is tried again with other data.
constexpr size_t kEnoughVisits = 16;
/// So many searched launches are repeated with tight buffers.
constexpr uint32_t kTightLaunches = 32;
/// Searched launches go to the device so many at a time, while that takes less than so long.
constexpr uint32_t kLargestBatch = 32;
constexpr double kBatchSeconds = 0.02;

class Search {
public:
  Search(Pair given, const Question &question, uint32_t budget)
      : pair(std::move(given)), policy(pair.policy), launches(*pair.launches), question(question),
        wholeBudget(budget), prober(pair) {}

  Findings run(bool isBrief) {
    if (policy.isSimulated) {
      Result<std::vector<uint32_t>> sizes = findSubgroupSizes(pair);
      if (!sizes)
        return {.results = {{LaunchResult::Type::Final,
                             Verdict::skipped(Kind::Unsupported, sizes.error().message)}},
                .isOver = true};
      subgroupSizes = std::move(*sizes);
    }
    if (pair.chosenLaunch) {
      Launch chosen = fit(*pair.chosenLaunch);
      for (uint32_t turn = 0; turn == 0 || (turn < subgroupSizes.size() && !isOver); ++turn)
        consider(
            prober.probe({.launch = sized(chosen, turn), .mayBeLong = !policy.isTryOfReduction}));
    } else {
      if (std::optional<Launch> plain = launches.launch(Source::Fill, 0))
        if (Launch fitted = fit(*plain); fitted != *plain)
          consider(prober.probe({.launch = sized(fitted, 0), .mayBeLong = true}));
      tryLongFills(tryFills());
      search(Source::Search);
      if (!isBrief)
        searchFurther();
    }
    return {std::move(results), std::move(notes), std::move(usual), isOver};
  }

private:
  void searchFurther() {
    bool triesLargeSizes = policy.isSimulated || (pair.needsSearch() && !pair.wasSimulated &&
                                                  pair.likeness == Likeness::Changed &&
                                                  policy.schedule == Schedule::Open);
    if (triesLargeSizes)
      sweepBounds();
    revisitRareCode();
    if (triesLargeSizes) {
      tryLargeGrids();
      tryTightBuffers();
    }
    if (totals.usefulLaunches * 100 <= totals.launches && policy.schedule == Schedule::Open)
      search(Source::Single);
  }

  /// The launches take turns at the sizes of subgroups.
  Launch sized(Launch launch, uint32_t turn) const {
    if (!subgroupSizes.empty())
      launch.subgroupSize = subgroupSizes[turn % subgroupSizes.size()];
    return launch;
  }

  /// A fill with the dispatch that covers the user's data. What that leaves unread gets a note.
  Launch fit(const Launch &launch) {
    if (launches.givenData().empty() || launch.source != Source::Fill || policy.isTryOfReduction)
      return launch;
    std::optional<Footprint> footprint = fitToData(launches, launch, measureByProbes(pair));
    if (!footprint)
      return launch;
    for (const std::string &text : findUnreadData(*footprint, launches.givenData()))
      notes.push_back(formatted("on fill '{}', {}", footprint->plan.name, text));
    return footprint->launch.arguments == launch.arguments ? launch : footprint->launch;
  }

  /// Returns the fills that are left for last.
  std::vector<Probe> tryFills() {
    std::vector<Probe> longOnes;
    uint32_t required = pair.job.requiredPlans, lastGrowth = required - 1;
    for (uint32_t fill = 0; !isOver; ++fill) {
      std::optional<Launch> launch = launches.launch(Source::Fill, fill);
      bool isSpare = fill >= required;
      if (!launch || (isSpare && (hasSeenAll() || fill - lastGrowth > required)))
        break;
      if (isLastResort(*launch, isSpare) && (totals.usefulLaunches != 0 || isObjectedTo()))
        break;
      Probe probe = prober.probe({sized(*launch, fill)});
      bool grows = !probe.isUnclean() && addsCoverage(probe);
      if (grows)
        lastGrowth = std::max(lastGrowth, fill);
      if (!isSpare && probe.first && probe.first->has(Kind::DoesNotEnd))
        longOnes.push_back(std::move(probe));
      else if (!isSpare || grows || totals.usefulLaunches == 0 || probe.failure || probe.second)
        consider(probe);
    }
    return longOnes;
  }

  bool isLastResort(const Launch &launch, bool isSpare) const {
    return policy.schedule != Schedule::Open &&
           (isSpare ||
            (policy.schedule == Schedule::OrdinaryFills && launches.plan(launch).extreme));
  }

  bool isObjectedTo() const {
    return std::ranges::any_of(results, [](const LaunchResult &result) {
      return result.objection && (result.type != LaunchResult::Type::SetAside || !result.isExtreme);
    });
  }

  bool addsCoverage(const Probe &probe) const {
    return (probe.first && plan::Coverage(totals.covered[0]).add({probe.first->coverage.blocks})) ||
           (probe.second && plan::Coverage(totals.covered[1]).add({probe.second->coverage.blocks}));
  }

  bool hasTestedChanges() const {
    return question.changedCode[0].findUntested(totals.tested[0]).empty() &&
           question.changedCode[1].findUntested(totals.tested[1]).empty();
  }

  /// Whether every block has run, and all changed code has been put to the test.
  bool hasSeenAll() const {
    return totals.usefulLaunches != 0 && !totals.lacksCoverage(false, 100) &&
           !totals.lacksCoverage(true, 100) && hasTestedChanges();
  }

  void tryLongFills(const std::vector<Probe> &fills) {
    bool isNeeded = !hasSeenAll(), hasEnded = true;
    for (const Probe &fill : fills) {
      // The first fill is the one that users look at, so it is always tried.
      if (isOver || !hasEnded || (fill.launch.number != 0 && (!isNeeded || fill.plan.extreme))) {
        consider(fill);
        continue;
      }
      Probe probe = prober.probe({.launch = fill.launch, .mayBeLong = true});
      hasEnded = probe.first && !probe.first->has(Kind::DoesNotEnd);
      consider(probe);
    }
  }

  /// Versions that are known to be equal need only a clean launch and the coverage that was asked
  /// for. A shader that nothing steers has little to vary.
  bool hasSearchedEnough(uint32_t count, uint32_t budget) const {
    if (!pair.needsSearch())
      return totals.usefulLaunches != 0 && !totals.lacksCoverage(false, question.minCoverage) &&
             (pair.isSameProgram() || !totals.lacksCoverage(true, question.minCoverage));
    return count >= budget / 4 && !launches.hasParameters() && longestClean == 0 && hasSeenAll();
  }

  uint32_t budgetOf(Source source) const {
    uint32_t tenth = (wholeBudget + 9) / 10;
    if (!pair.needsSearch() || source == Source::Single)
      return 2 * tenth;
    return pair.likeness == Likeness::Changed ? wholeBudget : tenth;
  }

  void search(Source source) {
    uint32_t budget = budgetOf(source);
    uint64_t cost = 0;
    std::vector<Probe> batch;
    size_t taken = 0;
    bool isSimulated = false;
    for (uint32_t number = 0; number < budget && !isOver && !hasSearchedEnough(number, budget);
         ++number) {
      if (cost > kCostPerLaunch * budget)
        return notes.push_back(
            formatted("its launches are long, so the search ended after {}", number));
      // Launches are judged one by one and in order, so the size of a batch changes no verdict.
      if (taken == batch.size() || batch[taken].wasPinned != pair.isPinned) {
        size_t size = prober.longestSeconds < kBatchSeconds ? 2 * batch.size() : batch.size() / 2;
        size =
            std::clamp<size_t>(size, 1, std::min(isSimulated ? 1 : kLargestBatch, budget - number));
        batch = probeFrom(source, number, !pair.needsSearch() ? 1 : size);
        taken = 0;
      }
      if (batch.empty())
        return;
      cost += batch[taken].cost;
      isSimulated = batch[taken].wasSimulated;
      consider(std::move(batch[taken++]));
    }
  }

  /// One launch that agrees says little, so the parameters that have led to rarely reached changed
  /// code are kept, and the data is drawn anew.
  void revisitRareCode() {
    uint32_t number = wholeBudget, end = number + budgetOf(Source::Search) / 8;
    for (bool isCandidate : {true, false})
      for (plan::Coverage::Point point : question.changedCode[isCandidate].changedPoints()) {
        std::vector<const Launch *> visits;
        for (const LaunchResult &result : results)
          if (const auto &profile = isCandidate ? result.second : result.first;
              result.type == LaunchResult::Type::Compared && !result.written.isAllNonFinite() &&
              profile && profile->coverage.has(point))
            visits.push_back(&result.launch);
        for (size_t tries = visits.size(); tries != 0 && tries < kEnoughVisits; ++tries)
          if (std::optional<Launch> launch = launches.like(*visits[tries % visits.size()], number);
              launch && !isOver && number++ < end)
            consider(prober.probe({*launch, iterationsFor(*launch)}));
      }
  }

  /// Much code waits for a bound beyond some multiple of a tile, which the search seldom draws.
  void sweepBounds() {
    uint64_t cost = 0, budget = kCostPerLaunch * wholeBudget / 4;
    for (uint32_t step = 0; !isOver && cost < budget && totals.usefulLaunches != 0; ++step) {
      std::optional<Launch> launch = launches.sweep(step, 2 * wholeBudget + step);
      if (!launch)
        return;
      Probe probe = prober.probe({sized(*launch, step)});
      cost += probe.cost;
      if (!probe.isUnclean())
        consider(std::move(probe));
    }
  }

  /// A few workgroups of a grid are as quickly simulated as a small grid, and have large indices.
  void tryLargeGrids() {
    constexpr uint64_t kInvocations = 3 << 15, kMostGroups = 65535;
    for (uint32_t axis = 0; axis < 3 && wholeBudget != 0 && !isOver; ++axis) {
      Launch plain = sized(*launches.launch(Source::Fill, 0), axis);

      if (launches.givenData().freeAxes[axis] && launches.givenData().empty())
        if (Probe probe = prober.probe({launches.resized(
                plain, axis,
                std::min(kInvocations * plain.arguments[axis] / launches.invocations(plain) + 1,
                         kMostGroups))});
            !probe.isUnclean() && (!probe.second || !probe.second->has(Kind::DoesNotEnd)) &&
            !probe.failure)
          consider(probe);
    }
  }

  /// A host need not bind more than the original touches. A version that goes further, as one does
  /// that hoists a load out of its bounds check, is out of bounds there.
  void tryTightBuffers() {
    std::vector<Probe> probes;
    for (const LaunchResult &result : results)
      if (result.isUseful() && result.launch.source == Source::Search &&
          probes.size() < kTightLaunches)
        if (std::optional<Launch> tight = launches.withTightBuffers(result.launch))
          probes.push_back({*tight, iterationsFor(*tight)});
    for (size_t next = 0; next < probes.size() && !isOver; ++next)
      if (Probe probe = prober.probe(probes[next]);
          !probe.isUnclean() && probe.second && probe.second->tooShort != plan::kNone)
        consider(std::move(probe));
  }

  std::vector<Probe> probeFrom(Source source, uint32_t first, size_t count) {
    std::vector<Probe> probes;
    for (uint32_t number = first; number < first + count; ++number)
      if (std::optional<Launch> launch = launches.launch(source, number))
        probes.push_back({sized(*launch, number), iterationsFor(*launch)});
    prober.probeAll(probes);
    return probes;
  }

  uint32_t iterationsFor(const Launch &launch) const {
    uint64_t share = kSearchedIterations / launches.invocations(launch);
    return std::max<uint64_t>(std::clamp<uint64_t>(share, 64, kShortRun), 2 * longestClean);
  }

  /// Adds a launch's result, and learns from it how to go on.
  void consider(Probe probe) {
    // No pass rests on the simulator alone, where a device was asked.
    probe.mayDiffer |= probe.wasSimulated && !policy.isSimulated && totals.usefulLaunches == 0;
    if (probe.first && !probe.isUnclean() && probe.launch.source == Source::Fill &&
        !probe.plan.extreme)
      longestClean = std::max(longestClean, probe.first->iterations);
    LaunchResult &result =
        results.emplace_back(examine(pair, prober, probe, iterationsFor(probe.launch)));
    totals.add(result);
    if (policy.onProgress)
      policy.onProgress();
    if (probe.wasSampled && result.isUseful() && probe.launch.source == Source::Fill &&
        probe.launch.number == 0 && results.size() == 1)
      notes.push_back(
          formatted("only {} workgroups of each large grid were simulated", plan::kSampledGroups));

    const Verdict &objection = result.objection.value_or(Verdict());
    bool isSetAside = result.type == LaunchResult::Type::SetAside;
    crashes += isSetAside && objection.kind == Kind::Crashed;
    isOver |= result.type == LaunchResult::Type::Final || result.endsSearch() ||
              objection.kind == Kind::TimedOut || crashes == kMostCrashes;
    // What else differs is to be told from the driver's rounding.
    pair.isPinned |= objection.kind == Kind::DriverRounding && !policy.isSimulated;

    bool isFirstFill = probe.launch.source == Source::Fill && probe.launch.number == 0;
    if (!objection.failed())
      if (std::shared_ptr<const Outputs> outputs = std::exchange(result.outputs, nullptr);
          outputs && (!usual || isFirstFill))
        usual = std::move(outputs);
  }

  Pair pair;
  const Policy &policy;
  const plan::LaunchSource &launches;
  const Question &question;
  const uint32_t wholeBudget;
  Prober prober;
  std::deque<LaunchResult> results;
  Totals totals;
  std::vector<std::string> notes;
  /// Empty unless the simulator is to vary it.
  std::vector<uint32_t> subgroupSizes;
  std::shared_ptr<const Outputs> usual;
  /// The most iterations of an invocation on an ordinary fill.
  uint32_t longestClean = 0;
  int crashes = 0;
  bool isOver = false;
};

} // namespace

Findings search(const Pair &pair, const Question &question, uint32_t launches, bool isBrief) {
  return Search(pair, question, launches).run(isBrief);
}

} // namespace spvrt::run
