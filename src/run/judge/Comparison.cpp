#include "run/judge/Comparison.h"

#include "run/judge/Confirm.h"
#include "run/judge/Pictures.h"
#include "run/judge/Tally.h"
#include "run/judge/Trace.h"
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
constexpr int kMostShrinkSteps = 300;
/// Searched launches go to the device so many at a time, while that takes less than so long.
constexpr uint32_t kLargestBatch = 32;
constexpr double kBatchSeconds = 0.02;

std::string describeTolerance(const Options &options) {
  std::string text = options.toleranceUlps ? formatted("{} ULPs", *options.toleranceUlps) : "";
  if (options.absoluteTolerance || options.relativeTolerance)
    text += formatted("{}{:g} + {:g} * |a|", text.empty() ? "" : " or ",
                      options.absoluteTolerance.value_or(0), options.relativeTolerance.value_or(0));
  return formatted("floats may be {} apart", text);
}

class Comparison {
public:
  Comparison(Pair given, const std::string &stem)
      : pair(given), options(pair.policy.options), stem(stem), prober(pair), tally(pair) {}

  Result<Verdict> run() {
    if (std::optional<Launch> chosen = pair.launcher.chosenLaunch()) {
      consider(prober.probe({.launch = *chosen, .mayBeLong = !pair.policy.isHasty}));
    } else {
      tryLongFills(tryFills());
      search(Source::Search);
      if (tally.usefulLaunches() * 100 <= tally.launches() && !pair.policy.endsOnCpu())
        search(Source::Single);
    }
    if (error)
      return *error;
    if (verdict.passed())
      verdict = tally.findShortfall().value_or(verdict);
    if (const Probe *cited = tally.citedLaunch(verdict.kind); cited && !verdict.failed())
      verdict.traces[0].faults = traceLaunch(pair, *cited)[0].faults;
    if (options.hasTolerance())
      tally.note(describeTolerance(options));
    verdict.evidence = tally.evidence();
    verdict.pictures = std::move(pictures);
    return std::move(verdict);
  }

private:
  /// Returns the fills that are left for last.
  std::vector<Probe> tryFills() {
    std::vector<Probe> longOnes;
    uint32_t required = pair.job.requiredPlans, lastGrowth = required - 1;
    for (uint32_t fill = 0; !isOver; ++fill) {
      std::optional<Launch> launch = pair.launcher.launch(Source::Fill, fill);
      bool isSpare = fill >= required;
      if (!launch || (isSpare && (tally.hasSeenAll() || fill - lastGrowth > required)))
        break;
      // Back ends rarely agree on extreme inputs, so those and the spare ones are a last resort.
      if (pair.policy.endsOnCpu() &&
          (isSpare || (!pair.policy.triesExtremes && pair.launcher.plan(*launch).extreme)) &&
          (tally.usefulLaunches() != 0 || !verdict.passed()))
        break;
      Probe probe = prober.probe({*launch});
      bool grows = !probe.isUnclean() && tally.addsBlocks(probe);
      if (grows)
        lastGrowth = std::max(lastGrowth, fill);
      if (!isSpare && probe.isUnclean() && probe.first->fault == Kind::DoesNotEnd)
        longOnes.push_back(std::move(probe));
      else if (!isSpare || grows || tally.usefulLaunches() == 0 || probe.failure || probe.second)
        consider(probe);
    }
    return longOnes;
  }

  void tryLongFills(const std::vector<Probe> &fills) {
    bool isNeeded = !tally.hasSeenAll(), hasEnded = true;
    for (const Probe &fill : fills) {
      // The first fill is the one that users look at, so it is always tried.
      if (isOver || !hasEnded || (fill.launch.number != 0 && (!isNeeded || fill.plan.extreme))) {
        tally.addUnclean(fill);
        continue;
      }
      Probe probe = prober.probe({.launch = fill.launch, .mayBeLong = true});
      hasEnded = probe.first && probe.first->fault != Kind::DoesNotEnd;
      consider(probe);
    }
  }

  void search(Source source) {
    uint32_t budget = options.launches;
    if (pair.candidate.likeness != Likeness::Changed || source == Source::Single)
      budget = (budget + 9) / 10 * (pair.isSameProgram() || source == Source::Single ? 2 : 1);
    uint64_t cost = 0;
    std::vector<Probe> batch;
    size_t taken = 0;
    for (uint32_t number = 0; number < budget && !isOver; ++number) {
      // The same program needs only a clean launch and the coverage that was asked for. A shader
      // that nothing steers has little to vary.
      if (pair.isSameProgram() ? tally.usefulLaunches() != 0 && !tally.lacksCoverage(false)
                               : number >= budget / 4 && !pair.launcher.hasParameters() &&
                                     longestClean == 0 && tally.hasSeenAll())
        return;
      if (cost > kCostPerLaunch * budget)
        return tally.note(formatted("its launches are long, so the search ended after {}", number));
      // Launches are judged one by one and in order, so the size of a batch changes no verdict.
      if (taken == batch.size() || batch[taken].wasPinned != pair.isPinned) {
        size_t size = prober.longestSeconds < kBatchSeconds ? 2 * batch.size() : batch.size() / 2;
        size = std::clamp<size_t>(size, 1, std::min(kLargestBatch, budget - number));
        batch = probeFrom(source, number, pair.isSameProgram() ? 1 : size);
        taken = 0;
      }
      if (batch.empty())
        return;
      cost += batch[taken].cost;
      consider(batch[taken++]);
    }
  }

  std::vector<Probe> probeFrom(Source source, uint32_t first, size_t count) {
    std::vector<Probe> probes;
    for (uint32_t number = first; number < first + count; ++number)
      if (std::optional<Launch> launch = pair.launcher.launch(source, number))
        probes.push_back({*launch, budgetFor(*launch)});
    prober.probeAll(probes);
    return probes;
  }

  uint32_t budgetFor(const Launch &launch) const {
    uint64_t share = kSearchedIterations / pair.launcher.invocations(launch);
    return std::max<uint64_t>(std::clamp<uint64_t>(share, 64, kShortRun), 2 * longestClean);
  }

  void consider(const Probe &probe) {
    if (!probe.first) {
      using enum plan::Outcome::Kind;
      if (probe.failure->kind == Unsupported || probe.failure->kind == Refused)
        return conclude(verdictOf(*probe.failure));
      return setAside(probe, verdictOf(*probe.failure, "with the original, "));
    }
    if (probe.isUnclean())
      return tally.addUnclean(probe);
    if (probe.launch.source == Source::Fill && !probe.plan.extreme)
      longestClean = std::max(longestClean, probe.first->iterations);
    if (probe.failure) { // The original is clean, so to go on without this launch could hide a
                         // fault.
      Verdict doubt = verdictOf(*probe.failure, pair.policy.otherSide);
      doubt.status = Status::Inconclusive;
      return conclude(doubt);
    }
    if (probe.secondFault() != Kind::None)
      return judgeSecondFault(probe);
    // The guarded copies speak for the versions on a searched launch, as long as they agree.
    if (!probe.mayDiffer && (pair.policy.isHasty || (probe.launch.source != Source::Fill &&
                                                     !pair.launcher.chosenLaunch())))
      return tally.addClean(probe, probe.written);

    Finding finding = confirm(pair, probe);
    if (finding.type == Finding::Type::SetAside ||
        (pair.policy.triesExtremes && probe.plan.extreme &&
         finding.verdict.kind == Kind::DriverRounding))
      return setAside(probe, finding.verdict);
    if (finding.verdict.failed())
      finding.verdict.repeatOptions = optionsFor(probe.launch);
    if (finding.type == Finding::Type::Final) {
      if (finding.verdict.failed())
        finding.verdict.traces = traceLaunch(pair, probe);
      return conclude(finding.verdict);
    }
    tally.addClean(probe, finding.written);
    if (finding.verdict.passed() && !options.hasTolerance() && !pair.policy.spansBackends() &&
        plan::compare(probe.plan, finding.before, finding.after))
      tally.note(
          "NaNs with other bits count as equal on launches that feed NaNs in; see --exact-nans");
    if (finding.verdict.failed())
      return fail(probe, std::move(finding));
    if (!finding.verdict.passed() && verdict.passed()) {
      verdict = finding.verdict;
      verdict.traces = traceLaunch(pair, probe, &finding);
    }
    // What else differs is to be told from the driver's rounding.
    pair.isPinned |= finding.verdict.kind == Kind::DriverRounding;
    if (pictures.empty() || (probe.launch.source == Source::Fill && probe.launch.number == 0))
      draw(probe, finding);
  }

  void setAside(const Probe &probe, Verdict cause) {
    tally.setAside(probe, cause);
    isOver |=
        cause.kind == Kind::TimedOut || (cause.kind == Kind::Crashed && ++crashes == kMostCrashes);
    // A second back end gets few launches, and needs all the ordinary ones.
    cause.reason += formatted(" (fill '{}')", probe.plan.name);
    if (pair.policy.endsOnCpu() && !probe.plan.extreme && verdict.passed())
      verdict = std::move(cause);
  }

  void judgeSecondFault(const Probe &probe) {
    Kind fault = probe.secondFault();
    if (probe.second->isInHelper) { // Which helper invocations there are is the driver's choice.
      tally.addClean(probe, probe.written);
      if (verdict.passed())
        verdict = Verdict::inconclusive(
            fault, formatted("{}{}", pair.policy.otherSide, probe.second->what));
      return;
    }
    auto repeats = [&](const Probe &other) { return other.secondFault() == fault; };
    if (!repeats(prober.probe({probe.launch, probe.budget})))
      return setAside(probe,
                      Verdict::inconclusive(Kind::NotRepeatable,
                                            formatted("{}and only once, {}", pair.policy.otherSide,
                                                      probe.second->what)));
    tally.addClean(probe, probe.written);
    // Each try of a version that does not end is long.
    Probe smallest = fault == Kind::DoesNotEnd ? probe : shrink(probe, repeats);
    Verdict failure =
        Verdict::fail(fault, formatted("{}{}", pair.policy.otherSide, smallest.second->what));
    failure.repeatOptions = optionsFor(smallest.launch);
    failure.traces = traceLaunch(pair, smallest);
    conclude(failure);
  }

  void fail(const Probe &probe, Finding finding) {
    Probe smallest = shrink(probe, [](const Probe &other) {
      return other.second && other.secondFault() == Kind::None && other.mayDiffer;
    });
    Finding smaller = smallest.launch == probe.launch ? Finding{} : confirm(pair, smallest);
    bool holds = smaller.type == Finding::Type::Compared && smaller.verdict.failed();
    if (holds) {
      finding = std::move(smaller);
      finding.verdict.repeatOptions = optionsFor(smallest.launch);
    }
    draw(holds ? smallest : probe, finding);
    finding.verdict.traces = traceLaunch(pair, holds ? smallest : probe, &finding);
    conclude(finding.verdict);
  }

  /// Lowers one number of the launch after another, while it stays clean and `shows` the fault.
  Probe shrink(Probe probe, const std::function<bool(const Probe &)> &shows) {
    int steps = 0;
    for (size_t next = 0, unchanged = 0; steps < kMostShrinkSteps; ++steps) {
      std::vector<Launch> smaller = pair.launcher.smallerThan(probe.launch);
      if (unchanged++ >= smaller.size())
        break;
      next %= smaller.size();
      if (Probe tried = prober.probe({smaller[next], budgetFor(probe.launch)});
          !tried.isUnclean() && shows(tried)) {
        probe = std::move(tried);
        unchanged = 0;
      } else {
        ++next;
      }
    }
    return probe;
  }

  std::vector<std::string> optionsFor(const Launch &launch) const {
    std::vector<std::string> words = pair.launcher.options(launch);
    if (!words.empty() && pair.isPinned && !pair.policy.spansBackends())
      words.emplace_back("--pin-floats");
    return words;
  }

  void draw(const Probe &probe, const Finding &finding) {
    if (options.keep.empty())
      return;
    auto saved = savePictures(options.keep, stem, probe.plan, finding.before, finding.after);
    if (saved)
      pictures = std::move(*saved);
    else
      error = saved.error();
    isOver |= !saved;
  }

  void conclude(const Verdict &last) {
    if (verdict.passed() || last.failed())
      verdict = last;
    isOver = true;
  }

  Pair pair;
  const Options &options;
  const std::string &stem;
  Prober prober;
  Tally tally;
  /// Until the end, a pass means that nothing is known against the candidate.
  Verdict verdict = Verdict::pass();
  std::vector<std::string> pictures;
  /// The most iterations of an invocation on an ordinary fill.
  uint32_t longestClean = 0;
  int crashes = 0;
  bool isOver = false;
  std::optional<Error> error;
};

} // namespace

Result<Verdict> compareVersions(Pair pair, const std::string &stem) {
  return Comparison(pair, stem).run();
}

} // namespace spvrt::run
