#include "run/judge/Examine.h"

#include "run/judge/Differences.h"
#include "run/judge/Simulated.h"
#include "run/judge/Trace.h"
#include "run/plan/Inputs.h"
#include "support/Format.h"
#include "support/Text.h"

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

  LaunchResult run() const {
    if (!probe.first) {
      using enum plan::Outcome::Kind;
      if (probe.failure->kind == Unsupported || probe.failure->kind == Refused)
        return resultOf(Type::Final, verdictOf(*probe.failure));
      return resultOf(Type::SetAside, verdictOf(*probe.failure, "with the original, "));
    }
    if (probe.isUnclean())
      return resultOf(Type::Unclean);
    // The original is clean, so to go on without this launch could hide a fault.
    if (probe.failure) {
      Verdict doubt = verdictOf(*probe.failure, policy.otherSide);
      doubt.status = Status::Inconclusive;
      return resultOf(Type::Final, doubt);
    }
    if (probe.secondFault() != Kind::None) {
      if (std::optional<LaunchResult> racy = findMissedRace())
        return *racy;
      if (std::optional<LaunchResult> misplaced = findMisplacedStore())
        return *misplaced;
      return judgeSecondFault();
    }
    // The instrumented copies speak for the versions on a searched launch, as long as they agree.
    bool isSearched = probe.launch.source != Launch::Source::Fill && !pair.chosenLaunch;
    if (!probe.mayDiffer && (policy.isTryOfReduction || policy.isSimulated || isSearched))
      return resultOf(Type::Compared);
    return compareUninstrumented();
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
    if (!probe.first->mayMissRaces || policy.isTryOfReduction)
      return std::nullopt;
    std::optional<plan::Profile> exact =
        prober.runForm(probe, false, {.findsAllRaces = true}).profile;
    if (!exact || exact->gravestFault() != Kind::Race)
      return std::nullopt;
    LaunchResult result = resultOf(Type::Unclean);
    result.first = std::move(exact);
    return result;
  }

  /// Stores to a wrong index may collide, but the cause shows in the place that they have missed.
  std::optional<LaunchResult> findMisplacedStore() const {
    auto missesPlace = [&](const Probe &own) {
      return own.second && !own.wasSampled && own.mayDiffer &&
             (own.secondFault() == Kind::None || own.secondFault() == Kind::Race) &&
             own.leavesOutputUnwritten;
    };
    if (probe.secondFault() != Kind::Race || !missesPlace(probe))
      return std::nullopt;
    Probe smallest = shrink(missesPlace);
    Finding finding = confirm(smallest);
    if (finding.type != Type::Compared || !finding.failed() ||
        finding.objection->kind != Kind::BitsDiffer)
      return std::nullopt;
    finding.rounding = {};
    if (smallest.secondFault() == Kind::Race)
      finding.objection->reason +=
          formatted("\nalso, {}{}", policy.otherSide, smallest.second->faults.at(Kind::Race).what);
    return reported(smallest, std::move(finding));
  }

  LaunchResult judgeSecondFault() const {
    Kind fault = probe.secondFault();
    auto tell = [&](const Probe &own, std::string_view when = "") {
      return formatted("{}{}{}{}", policy.otherSide, when, own.second->faults.at(fault).what,
                       own.usesUndefined && !policy.isSimulated && !own.storesUndefined
                           ? ", and the result is used"
                           : "");
    };
    // Which helper invocations there are is the driver's choice.
    if (probe.second->faults.at(fault).isInHelper)
      return resultOf(Type::Compared, Verdict::inconclusive(fault, tell(probe)));
    auto repeats = [&](const Probe &other) { return other.secondFault() == fault; };
    if (!repeats(again(probe.launch, probe.budget)))
      return resultOf(Type::Compared,
                      Verdict::inconclusive(Kind::NotRepeatable, tell(probe, "and only once, ")));
    // Each try of a version that does not end is long.
    Probe smallest = fault == Kind::DoesNotEnd ? probe : shrink(repeats);
    Verdict failure = Verdict::fail(fault, tell(smallest));
    if (smallest.launch.hasTightBuffers)
      failure.advice = "the buffers were cut to what the original and its sizes need; if the host "
                       "binds more, say so, as with --assume 'data.length() >= n + 64'";
    return reported(smallest, {Type::Compared, std::move(failure)});
  }

  Finding confirm(const Probe &own) const {
    return policy.isSimulated ? confirmBySimulation(pair, own) : confirmOnDevice(pair, own);
  }

  /// Takes the failure off a finding that is allowed, or of a kind that has been recorded.
  void dropKnownFailure(Finding &finding) const {
    Pair::Recorded &recorded = *pair.recorded;
    const std::set<std::string> &outOfRange = finding.rounding.outOfRange;
    if (finding.objection->kind == Kind::RoundingDiffers
            ? policy.options.allowRounding || std::exchange(recorded.hasRounding, true)
            : !outOfRange.empty() && std::ranges::includes(recorded.outOfRange, outOfRange))
      finding.objection.reset();
    recorded.outOfRange.insert(outOfRange.begin(), outOfRange.end());
  }

  LaunchResult compareUninstrumented() const {
    Finding finding = confirm(probe);
    bool agree = !finding.objection;
    if (finding.failed())
      dropKnownFailure(finding);
    if (std::optional<LaunchResult> racy = finding.failed() ? findMissedRace() : std::nullopt)
      return *racy;
    std::optional<plan::Mismatch> open;
    if (agree && finding.type == Type::Compared && !policy.options.hasTolerance() &&
        !policy.spansBackends() && !policy.isSimulated)
      open = plan::compare(probe.plan, finding.before, finding.after);
    plan::Written written = finding.written;
    RoundingResult rounding = finding.rounding;
    LaunchResult result = finding.failed() && finding.type == Type::Compared
                              ? shrunk(std::move(finding))
                              : reported(probe, std::move(finding));
    if (result.type == Type::Compared)
      result.written = std::move(written);
    result.rounding = std::move(rounding);
    result.hasOtherNans = open && open->nanWords != 0;
    result.hasOtherZeros = open && open->nanWords != open->words;
    return result;
  }

  /// Any difference is quick to see, and mostly the same one. If it is not, each step is confirmed.
  LaunchResult shrunk(Finding whole) const {
    auto differs = [](const Probe &own) {
      return own.second && own.secondFault() == Kind::None && own.mayDiffer;
    };
    auto isAlike = [&](const Finding &other) {
      return other.type == Type::Compared && other.failed() &&
             other.objection->kind == whole.objection->kind &&
             other.rounding.outOfRange.empty() == whole.rounding.outOfRange.empty();
    };
    for (bool confirmsSteps : {false, true}) {
      Probe smallest = shrink([&](const Probe &own) {
        return differs(own) && (!confirmsSteps || isAlike(confirm(own)));
      });
      if (smallest.launch == pair.launches->spelledOut(probe.launch))
        return reported(smallest, std::move(whole));
      if (Finding smaller = confirm(smallest); isAlike(smaller))
        return reported(smallest, std::move(smaller));
    }
    return reported(probe, std::move(whole));
  }

  /// The result for a finding on `shown`, which is the probe or what it was shrunk to.
  LaunchResult reported(const Probe &shown, Finding finding) const {
    LaunchResult result = resultOf(finding.type);
    if (finding.objection && (finding.type == Type::Compared || finding.failed()))
      locate(*finding.objection, shown, &finding);
    result.objection = std::move(finding.objection);
    result.shownLaunch = shown.launch;
    result.addedInputs = pair.added;
    if (!policy.options.keep.empty() &&
        (!finding.before.contents.empty() || (result.objection && result.objection->failed())))
      result.outputs = std::make_shared<Outputs>(shown.plan, std::move(finding.before),
                                                 std::move(finding.after));
    return result;
  }

  /// Lowers one number of the launch after another, while it stays clean and `shows` the fault.
  Probe shrink(const std::function<bool(const Probe &)> &shows) const {
    Probe smallest = probe;
    smallest.launch = pair.launches->spelledOut(probe.launch);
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
    settleWrites(verdict);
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
      verdict.reason.insert(firstLine(verdict.reason).size(),
                            (&each == circumstances.data() ? ", with " : " and ") + each);
  }

  const Pair &pair;
  const Policy &policy;
  Prober &prober;
  const Probe &probe;
  uint32_t budget;
};

} // namespace

LaunchResult examine(const Pair &pair, Prober &prober, const Probe &probe, uint32_t budget) {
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
  LaunchResult result = Examiner(pair, prober, sample, budget).run();
  if (std::optional<Verdict> &objection = result.objection; objection && objection->failed())
    objection->reason.insert(
        firstLine(objection->reason).size(),
        formatted(", in {} workgroups of a grid that takes too long to simulate whole",
                  plan::kSampledGroups));
  return result;
}

} // namespace spvrt::run
