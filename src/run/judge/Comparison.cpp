#include "run/judge/Comparison.h"

#include "run/harness/Harness.h"
#include "run/judge/Differences.h"
#include "run/judge/Pictures.h"
#include "support/Format.h"

#include <algorithm>
#include <bit>

namespace spvrt::run {
namespace {

using plan::Outcome;
using plan::Scout;

/// A launch on which an invocation needs more iterations may never end, and is left for last.
constexpr uint32_t kScoutBudget = 1 << 14;
/// A driver that ends loops after 65,535 iterations counts those of up to 16 invocations together.
constexpr uint32_t kSafeIterations = 4000;
/// How often the original must repeat itself again before a difference is believed.
constexpr int kConfirmations = 4;
/// After this many crashes, the launches that remain are unlikely to do better.
constexpr int kMostCrashes = 4;

/// What the instrumented copy measured on one launch.
struct Profile {
  std::vector<uint32_t> blocks;
  uint32_t iterations = 0;
};

class Comparison {
public:
  Comparison(const plan::Job &job, const Policy &policy, std::string suffix)
      : job(job), policy(policy), backend(policy.reference), options(policy.options),
        suffix(std::move(suffix)), covered((size_t{job.scout.blocks} + 31) / 32),
        hasScout(!job.scout.program.empty()) {}

  Result<std::vector<Verdict>> run() {
    backend.beginJob();
    plan::Refusal general = job.refusal;
    if (general && job.planCount == 0 && !job.original.empty())
      if (Outcome outcome =
              backend.execute({.pipelines = {{.stages = {plan::Stage{}}}}}, job.original);
          outcome.kind == Outcome::Kind::Unsupported)
        general = verdictOf(outcome);
    for (const plan::Version &version : job.candidates) {
      const plan::Refusal &refusal = version.refusal ? version.refusal : general;
      verdicts.push_back(refusal.value_or(Verdict::pass()));
      isOpen.push_back(!refusal);
    }
    tryLongLaunches(tryShortLaunches());
    if (failure)
      return *failure;
    conclude();
    return std::move(verdicts);
  }

private:
  /// Until the end, a pass means that nothing is known against a candidate. One that stays open is
  /// run further, and may still fail.
  void settle(size_t index, Verdict verdict, bool staysOpen = false) {
    if (isOpen[index] && (verdicts[index].passed() || verdict.failed())) {
      verdict.pictures = std::move(verdicts[index].pictures);
      verdicts[index] = std::move(verdict);
    }
    isOpen[index] = isOpen[index] && staysOpen;
  }

  void settleAll(const Verdict &verdict, bool staysOpen = false) {
    for (size_t index = 0; index < verdicts.size(); ++index)
      settle(index, verdict, staysOpen);
  }

  bool shouldGoOn() const {
    return !failure && !timedOut && crashes < kMostCrashes && std::ranges::count(isOpen, true) > 0;
  }

  uint32_t blocksCovered() const {
    uint32_t count = 0;
    for (uint32_t word : covered)
      count += std::popcount(word);
    return count;
  }

  bool hasSeenAll() const { return evidence.wordsWritten && blocksCovered() == job.scout.blocks; }

  bool addsBlocks(const Profile &profile) const {
    for (size_t index = 0; index < covered.size(); ++index)
      if (profile.blocks[index] & ~covered[index])
        return true;
    return false;
  }

  std::optional<Profile> measure(plan::Plan plan, uint32_t budget) {
    if (!hasScout)
      return std::nullopt;
    for (plan::Resource &resource : plan.resources)
      resource.observed = false;
    plan::Resource &report = plan.resources[job.scout.resource];
    report.observed = true;
    plan::writeBits(report.data, Scout::kBudgetWord * 32, 32, budget);
    Outcome outcome = backend.execute(plan, job.scout.program);
    if (!outcome.done()) {
      // A crash may be due to the launch. Anything else would happen again.
      hasScout = outcome.kind == Outcome::Kind::Crashed;
      scoutTrouble = outcome;
      if (outcome.kind == Outcome::Kind::Refused && options.validationLayer)
        settleAll(verdictOf(outcome));
      return std::nullopt;
    }
    auto word = [&](size_t index) {
      return static_cast<uint32_t>(
          plan::readBits(outcome.contents[job.scout.resource], index * 32, 32));
    };
    Profile profile{.iterations = word(Scout::kIterationsWord)};
    for (size_t index = 0; index < covered.size(); ++index)
      profile.blocks.push_back(word(Scout::kBlocksWord + index));
    return profile;
  }

  /// Returns the launches that are left for last.
  std::vector<uint32_t> tryShortLaunches() {
    std::vector<uint32_t> longOnes;
    uint32_t lastGrowth = job.requiredPlans - 1;
    for (uint32_t launch = 0; launch < job.planCount && shouldGoOn(); ++launch) {
      bool required = launch < job.requiredPlans;
      if (!required && (!hasScout || hasSeenAll() || launch - lastGrowth > job.requiredPlans))
        break;
      plan::Plan plan = job.plan(launch);
      // Back ends rarely agree on extreme inputs, so those and the spare ones are a last resort.
      if (policy.spansBackends() && (plan.extreme || !required) &&
          (evidence.wordsWritten != 0 || !verdicts.front().passed()))
        continue;
      std::optional<Profile> profile = measure(plan, kScoutBudget);
      if (profile && profile->iterations > kScoutBudget) {
        if (required)
          longOnes.push_back(launch);
        continue;
      }
      bool grows = profile && addsBlocks(*profile);
      if (grows)
        lastGrowth = std::max(lastGrowth, launch);
      if (required || grows || evidence.wordsWritten == 0)
        tryLaunch(plan, profile, launch == 0);
    }
    return longOnes;
  }

  void tryLongLaunches(const std::vector<uint32_t> &launches) {
    bool needed = !hasSeenAll() || policy.spansBackends();
    for (uint32_t launch : launches) {
      plan::Plan plan = job.plan(launch);
      // The first launch is the one that users look at, so it is always tried.
      if (shouldGoOn() && (launch == 0 || (needed && !plan.extreme) || evidence.fills == 0))
        tryLaunch(plan, std::nullopt, launch == 0);
      else
        setAside(plan, Verdict::inconclusive(Kind::TimedOut, "its loops may not end"), false);
    }
  }

  void setAside(const plan::Plan &plan, Verdict cause, bool isFirst) {
    evidence.notes.push_back(formatted("{} was set aside: {}",
                                       plan.name.empty() ? "the run" : "fill '" + plan.name + "'",
                                       cause.reason));
    if (!trouble || isFirst)
      trouble = cause;
    // A second back end gets few launches, and needs all the ordinary ones.
    cause.reason += formatted(" (fill '{}')", plan.name);
    if (policy.spansBackends() && !plan.extreme)
      settleAll(cause, true);
  }

  /// For what makes every result suspect, unless it is the inputs that are to blame.
  void distrust(const plan::Plan &plan, Kind kind, const std::string &cause) {
    if (plan.extreme)
      setAside(plan, Verdict::inconclusive(kind, cause), false);
    else
      settleAll(Verdict::inconclusive(kind, cause));
  }

  /// Whether the driver ends loops early that run as long as these did. It says so if it does.
  bool cutsLoops(const plan::Plan &plan, const std::optional<Profile> &profile) {
    if (!job.mayLoop || (profile && profile->iterations < kSafeIterations))
      return false;
    auto iterations = static_cast<uint32_t>(
        std::clamp<uint64_t>(profile ? profile->iterations * 2ULL : 0, 1 << 20, 1 << 24));
    auto [probe, program] = harness::makeLoopProbe(iterations);
    Outcome outcome = backend.execute(probe, program);
    uint64_t count = outcome.done() ? plan::readBits(outcome.contents[0], 0, 32) : 0;
    if (count == iterations)
      return false;
    distrust(plan, Kind::LoopsCutShort,
             outcome.done() ? formatted("the driver cuts loops short, after {} iterations", count)
                            : "the driver's loops could not be tested: " + outcome.message);
    return true;
  }

  /// Runs the original again. It says so if the result is not `first`.
  bool repeats(const plan::Plan &plan, const Outcome &first) {
    Outcome again = backend.execute(plan, job.original);
    std::optional<plan::Mismatch> mismatch;
    if (again.done() && !(mismatch = plan::compare(plan, first, again, options.toleranceUlps)))
      return true;
    std::string cause = again.message;
    if (mismatch) {
      Difference difference = describe(plan, *mismatch, job.seed);
      cause = formatted("{} varies at {}", difference.resource, difference.place);
    }
    distrust(plan, Kind::NotRepeatable, "the original does not repeat: " + cause);
    return false;
  }

  void tryLaunch(const plan::Plan &plan, std::optional<Profile> profile, bool isFirst) {
    Outcome before = backend.execute(plan, job.original);
    if (before.kind == Outcome::Kind::Unsupported || before.kind == Outcome::Kind::Refused)
      return settleAll(verdictOf(before));
    if (!before.done()) {
      timedOut |= before.kind == Outcome::Kind::TimedOut;
      ++crashes;
      return setAside(plan, verdictOf(before, "with the original, "), isFirst);
    }
    if (!profile && hasScout && !(profile = measure(plan, UINT32_MAX)) &&
        scoutTrouble.kind == Outcome::Kind::TimedOut) {
      // A compiler may drop an endless loop that has no effect. What follows it then proves
      // nothing.
      timedOut = true;
      return setAside(
          plan, verdictOf(scoutTrouble, "the original ends, but with its loops counted "), isFirst);
    }
    if (cutsLoops(plan, profile) || !repeats(plan, before))
      return;

    for (size_t index = 0; index < verdicts.size(); ++index)
      if (isOpen[index] && !tryCandidate(plan, before, index, isFirst))
        return;
    ++evidence.fills;
    evidence.wordsWritten = std::max(evidence.wordsWritten, plan::countWrittenWords(plan, before));
    for (size_t index = 0; profile && index < covered.size(); ++index)
      covered[index] |= profile->blocks[index];
  }

  /// False if the launch has turned out to be of no use.
  bool tryCandidate(const plan::Plan &plan, const Outcome &before, size_t index, bool isFirst) {
    const plan::Version &version = job.candidates[index];
    Outcome after = policy.other.execute(plan, version.program);
    if (after.kind == Outcome::Kind::Faulted)
      return setAside(plan, verdictOf(after, policy.otherSide), isFirst), false;
    if (!after.done())
      return settle(index, verdictOf(after, policy.otherSide)), true;
    std::optional<plan::Mismatch> mismatch =
        plan::compare(plan, before, after, options.toleranceUlps);
    if (mismatch) {
      // Inputs on which the shader has no one right result say nothing about either side.
      if (std::optional<Verdict> undefined = policy.other.findUndefined(plan, after))
        return setAside(plan, *undefined, isFirst), false;
      for (int round = 0; round < kConfirmations; ++round)
        if (!repeats(plan, before))
          return false;
      Verdict verdict = judgeDifference(plan, before, after, *mismatch, job.seed, policy);
      settle(index, verdict, !verdict.failed());
    }
    std::vector<std::string> &pictures = verdicts[index].pictures;
    if (!options.keep.empty() && (mismatch || pictures.empty() || isFirst)) {
      auto saved = savePictures(options.keep, version.name + suffix, plan, before, after);
      if (saved)
        pictures = std::move(*saved);
      else
        failure = saved.error();
    }
    return true;
  }

  void conclude() {
    if (evidence.wordsWritten == 0)
      settleAll(
          trouble.value_or(Verdict::inconclusive(Kind::NothingWritten, "nothing was written")));
    evidence.blocksExecuted = blocksCovered();
    evidence.blocksTotal = evidence.blocksExecuted ? job.scout.blocks : 0;
    if (evidence.fills && !evidence.blocksExecuted && !scoutTrouble.done())
      evidence.notes.push_back("coverage was not measured: " + scoutTrouble.message);
    if (options.toleranceUlps)
      evidence.notes.push_back(formatted("floats may be {} ULPs apart", *options.toleranceUlps));
    for (Verdict &verdict : verdicts)
      verdict.evidence = evidence;
  }

  const plan::Job &job;
  const Policy &policy;
  Backend &backend;
  const Options &options;
  std::string suffix;
  std::vector<Verdict> verdicts;
  std::vector<bool> isOpen;
  Evidence evidence;
  std::vector<uint32_t> covered;
  bool hasScout, timedOut = false;
  int crashes = 0;
  /// Why the first launch, or else the earliest, was set aside.
  std::optional<Verdict> trouble;
  Outcome scoutTrouble;
  std::optional<Error> failure;
};

} // namespace

Result<std::vector<Verdict>> compareVersions(const plan::Job &job, const Policy &policy,
                                             std::string suffix) {
  return Comparison(job, policy, std::move(suffix)).run();
}

} // namespace spvrt::run
