#include "run/judge/Examine.h"

#include "run/judge/Simulated.h"
#include "run/judge/Trace.h"
#include "run/plan/Inputs.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::run {
namespace {

using plan::Launch;
using Type = LaunchResult::Type;

constexpr int kMostShrinkSteps = 300;

class Examiner {
public:
  Examiner(const Pair &pair, Prober &prober, const Probe &probe, uint32_t budget)
      : pair(pair), policy(pair.policy), prober(prober), probe(probe), budget(budget) {}

  Examined run() const {
    if (!probe.first) {
      using enum plan::Outcome::Kind;
      if (probe.failure->kind == Unsupported || probe.failure->kind == Refused)
        return {resultOf(Type::Final, verdictOf(*probe.failure))};
      return {resultOf(Type::SetAside, verdictOf(*probe.failure, "with the original, "))};
    }
    if (probe.isUnclean())
      return {resultOf(Type::Unclean)};
    // The original is clean, so to go on without this launch could hide a fault.
    if (probe.failure) {
      Verdict doubt = verdictOf(*probe.failure, policy.otherSide);
      doubt.status = Status::Inconclusive;
      return {resultOf(Type::Final, doubt)};
    }
    if (probe.secondFault() != Kind::None) {
      std::optional<LaunchResult> racy = findMissedRace();
      return {racy ? *racy : resultOf(Type::Compared, judgeSecondFault())};
    }
    // The guarded copies speak for the versions on a searched launch, as long as they agree.
    bool isSearched = probe.launch.source != Launch::Source::Fill && !pair.chosenLaunch;
    if (!probe.mayDiffer && (policy.isHasty || policy.isSimulated || isSearched))
      return {resultOf(Type::Compared)};
    return compareUnguarded();
  }

private:
  Probe again(const Launch &launch, uint32_t iterations) const {
    return prober.probe({.launch = launch, .budget = iterations, .isWhole = probe.isWhole});
  }

  LaunchResult resultOf(Type type, std::optional<Verdict> objection = std::nullopt) const {
    return {.type = type,
            .objection = std::move(objection),
            .launch = probe.launch,
            .name = probe.plan.name,
            .isExtreme = probe.plan.extreme,
            .isSingleInvocation = pair.launches->isSingleInvocation(probe.launch),
            .first = probe.first,
            .second = probe.second,
            .written = probe.written};
  }

  /// Whether a race shows is a matter of timing. So before the second version is blamed for
  /// anything, a slower copy makes sure that the original has none.
  std::optional<LaunchResult> findMissedRace() const {
    if (!probe.first->mayMissRaces || policy.isHasty)
      return std::nullopt;
    std::optional<plan::Profile> exact =
        prober.runForm(probe, false, {.findsAllRaces = true}).profile;
    if (!exact || exact->gravestFault() != Kind::Race)
      return std::nullopt;
    LaunchResult result = resultOf(Type::Unclean);
    result.first = std::move(exact);
    return result;
  }

  Verdict judgeSecondFault() const {
    Kind fault = probe.secondFault();
    auto tell = [&](const Probe &own, std::string_view when = "") {
      return formatted("{}{}{}{}", policy.otherSide, when, own.second->faults.at(fault).what,
                       own.usesUndefined && !policy.isSimulated && !own.storesUndefined
                           ? ", and the result is used"
                           : "");
    };
    // Which helper invocations there are is the driver's choice.
    if (probe.second->faults.at(fault).isInHelper)
      return Verdict::inconclusive(fault, tell(probe));
    auto repeats = [&](const Probe &other) { return other.secondFault() == fault; };
    if (!repeats(again(probe.launch, probe.budget)))
      return Verdict::inconclusive(Kind::NotRepeatable, tell(probe, "and only once, "));
    // Each try of a version that does not end is long.
    Probe smallest = fault == Kind::DoesNotEnd ? probe : shrink(repeats);
    Verdict failure = Verdict::fail(fault, tell(smallest));
    locate(failure, smallest, nullptr);
    return failure;
  }

  Examined compareUnguarded() const {
    auto confirm = policy.isSimulated ? confirmBySimulation : confirmOnDevice;
    Finding finding = confirm(pair, probe);
    if (std::optional<LaunchResult> racy = finding.failed() ? findMissedRace() : std::nullopt)
      return {*racy};
    LaunchResult result = resultOf(finding.type);
    if (finding.type != Type::Compared) {
      if (finding.failed())
        locate(*finding.objection, probe, nullptr);
      result.objection = std::move(finding.objection);
      return {std::move(result)};
    }
    result.written = finding.written;
    if (!finding.objection && !policy.options.hasTolerance() && !policy.spansBackends() &&
        !policy.isSimulated)
      if (std::optional<plan::Mismatch> open =
              plan::compare(probe.plan, finding.before, finding.after)) {
        result.hasOtherNans = open->nanWords != 0;
        result.hasOtherZeros = open->nanWords != open->words;
      }
    const Probe *shown = &probe;
    std::optional<Probe> smallest;
    if (finding.failed())
      smallest = shrink([](const Probe &other) {
        return other.second && other.secondFault() == Kind::None && other.mayDiffer;
      });
    if (smallest && smallest->launch != probe.launch)
      if (Finding smaller = confirm(pair, *smallest);
          smaller.type == Type::Compared && smaller.failed()) {
        finding = std::move(smaller);
        shown = &*smallest;
      }
    if (finding.objection)
      locate(*finding.objection, *shown, &finding);
    result.objection = std::move(finding.objection);
    if (policy.options.keep.empty())
      return {std::move(result)};
    return {std::move(result),
            {{shown->plan, std::move(finding.before), std::move(finding.after)}}};
  }

  /// Lowers one number of the launch after another, while it stays clean and `shows` the fault.
  Probe shrink(const std::function<bool(const Probe &)> &shows) const {
    Probe smallest = probe;
    int steps = 0;
    for (size_t next = 0, unchanged = 0; steps < kMostShrinkSteps; ++steps) {
      std::vector<Launch> smaller = pair.launches->smallerThan(smallest.launch);
      if (unchanged++ >= smaller.size())
        break;
      next %= smaller.size();
      if (Probe tried = again(smaller[next], budget); !tried.isUnclean() && shows(tried)) {
        smallest = std::move(tried);
        unchanged = 0;
      } else {
        ++next;
      }
    }
    return smallest;
  }

  /// Adds what the versions did on the launch and, to a failure, the arguments that repeat it.
  void locate(Verdict &verdict, const Probe &shown, const Finding *finding) const {
    verdict.traces = traceLaunch(pair, shown, finding);
    if (verdict.failed() || policy.isSimulated) {
      verdict.repeatOptions = pair.launches->options(shown.launch);
      std::ranges::move(plan::optionsOf(pair.added), std::back_inserter(verdict.repeatOptions));
    }
    if (!verdict.failed())
      return;
    if (!verdict.repeatOptions.empty() && pair.isPinned && !policy.spansBackends())
      verdict.repeatOptions.emplace_back("--pin-floats");
    std::vector<std::string> circumstances = pair.launches->circumstances(shown.launch);
    if (policy.isSimulated && shown.launch.subgroupSize != 0)
      circumstances.push_back(formatted("subgroups of {}", shown.launch.subgroupSize));
    for (const std::string &each : circumstances)
      verdict.reason += (&each == circumstances.data() ? ", with " : " and ") + each;
    if (policy.onFailure)
      policy.onFailure(pair.job, shown.launch, pair.added);
  }

  const Pair &pair;
  const Policy &policy;
  Prober &prober;
  const Probe &probe;
  uint32_t budget;
};

} // namespace

Examined examine(const Pair &pair, Prober &prober, const Probe &probe, uint32_t budget) {
  if (!probe.wasSampled || !probe.second || (!probe.mayDiffer && probe.secondFault() == Kind::None))
    return Examiner(pair, prober, probe, budget).run();
  // The workgroups that were left out may write what seems to be missing, or race in the original.
  const auto &[x, y, z, unused] = probe.launch.arguments;
  double work = static_cast<double>(probe.first->totalIterations * kWorkPerIteration) * x * y * z /
                plan::kSampledGroups;
  if (2 * work < static_cast<double>(mostWorkOf(pair.policy)))
    if (Probe whole = prober.probe(
            {.launch = probe.launch, .budget = probe.budget, .mayBeLong = true, .isWhole = true});
        !whole.first || !whole.first->has(Kind::DoesNotEnd))
      return Examiner(pair, prober, whole, budget).run();
  Probe sample = probe;
  sample.first->mayMissRaces = false;
  Examined examined = Examiner(pair, prober, sample, budget).run();
  if (std::optional<Verdict> &objection = examined.result.objection;
      objection && objection->failed())
    objection->reason += formatted(
        ", in {} workgroups of a grid that takes too long to simulate whole", plan::kSampledGroups);
  return examined;
}

} // namespace spvrt::run
