#include "run/Trial.h"

#include "run/Differences.h"
#include "run/Pictures.h"

#include <algorithm>
#include <bit>

namespace spvrt::run {
namespace {

using plan::Outcome;
using plan::Scout;

/// A fill on which an invocation needs more iterations may never end, and is left for last.
constexpr uint32_t kScoutBudget = 1 << 14;
/// A driver that ends loops after 65,535 iterations counts those of up to 16 invocations together.
constexpr uint32_t kSafeIterations = 4000;
/// How often the original must repeat itself again before a difference is believed.
constexpr int kConfirmations = 4;
/// After this many crashes, the fills that remain are unlikely to do better.
constexpr int kMostCrashes = 4;

/// What the scout saw on one fill.
struct Sighting {
  std::vector<uint32_t> blocks;
  uint32_t iterations = 0;
};

/// Decides one job.
class Trial {
public:
  Trial(Backend &backend, const plan::Job &job, const Options &options, std::string suffix)
      : backend(backend), job(job), options(options), suffix(std::move(suffix)),
        verdicts(job.candidates.size()), covered((size_t{job.scout.blocks} + 31) / 32),
        hasScout(!job.scout.program.empty()) {}

  Result<std::vector<Verdict>> run() {
    backend.beginJob();
    plan::Refusal general = job.refusal;
    if (!general.reason.empty() && job.planCount == 0 && !job.original.empty())
      if (Outcome outcome =
              backend.execute({.pipelines = {{.stages = {plan::Stage{}}}}}, job.original);
          outcome.kind == Outcome::Kind::Unsupported)
        general.reason = outcome.message;
    for (size_t index = 0; index < verdicts.size(); ++index) {
      const plan::Refusal &own = job.candidates[index].refusal;
      if (const plan::Refusal &refusal = own.reason.empty() ? general : own;
          !refusal.reason.empty())
        settle(verdicts[index], refusal.status, refusal.reason);
      else
        verdicts[index].status = Status::Pass;
    }
    tryLongFills(tryShortFills());
    if (failure)
      return *failure;
    conclude();
    return std::move(verdicts);
  }

private:
  static void settle(Verdict &verdict, Status status, std::string reason) {
    verdict.status = status;
    verdict.reason = std::move(reason);
  }

  /// Until the end, a pass means that nothing is known against the candidate.
  static bool isOpen(const Verdict &verdict) { return verdict.status == Status::Pass; }

  bool shouldGoOn() const {
    return !failure && !timedOut && crashes < kMostCrashes &&
           std::any_of(verdicts.begin(), verdicts.end(), isOpen);
  }

  void settleAll(Status status, const std::string &reason) {
    for (Verdict &verdict : verdicts)
      if (isOpen(verdict))
        settle(verdict, status, reason);
  }

  uint32_t blocksCovered() const {
    uint32_t count = 0;
    for (uint32_t word : covered)
      count += std::popcount(word);
    return count;
  }

  bool hasSeenAll() const { return evidence.wordsWritten && blocksCovered() == job.scout.blocks; }

  bool addsBlocks(const Sighting &sighting) const {
    for (size_t index = 0; index < covered.size(); ++index)
      if (sighting.blocks[index] & ~covered[index])
        return true;
    return false;
  }

  std::optional<Sighting> scout(plan::Plan plan, uint32_t budget) {
    if (!hasScout)
      return std::nullopt;
    for (plan::Resource &resource : plan.resources)
      resource.observed = false;
    plan::Resource &report = plan.resources[job.scout.resource];
    report.observed = true;
    plan::writeBits(report.data, Scout::kBudgetWord * 32, 32, budget);
    Outcome outcome = backend.execute(plan, job.scout.program);
    if (!outcome.done()) {
      // A crash may be due to the fill. Anything else would happen again.
      hasScout = outcome.kind == Outcome::Kind::Crashed;
      scoutTrouble = outcome;
      if (outcome.kind == Outcome::Kind::Refused && options.validationLayer)
        settleAll(Status::Inconclusive, outcome.message);
      return std::nullopt;
    }
    auto word = [&](size_t index) {
      return static_cast<uint32_t>(
          plan::readBits(outcome.contents[job.scout.resource], index * 32, 32));
    };
    Sighting sighting{.iterations = word(Scout::kIterationsWord)};
    for (size_t index = 0; index < covered.size(); ++index)
      sighting.blocks.push_back(word(Scout::kBlocksWord + index));
    return sighting;
  }

  /// Returns the fills that are left for last.
  std::vector<uint32_t> tryShortFills() {
    std::vector<uint32_t> longFills;
    uint32_t lastGrowth = job.requiredPlans - 1;
    for (uint32_t fill = 0; fill < job.planCount && shouldGoOn(); ++fill) {
      bool required = fill < job.requiredPlans;
      if (!required && (!hasScout || hasSeenAll() || fill - lastGrowth > job.requiredPlans))
        break;
      plan::Plan plan = job.plan(fill);
      std::optional<Sighting> sighting = scout(plan, kScoutBudget);
      if (sighting && sighting->iterations > kScoutBudget) {
        if (required)
          longFills.push_back(fill);
        continue;
      }
      bool grows = sighting && addsBlocks(*sighting);
      if (grows)
        lastGrowth = std::max(lastGrowth, fill);
      if (required || grows || evidence.wordsWritten == 0)
        tryFill(plan, sighting);
    }
    return longFills;
  }

  void tryLongFills(const std::vector<uint32_t> &fills) {
    bool needed = !hasSeenAll();
    for (uint32_t fill : fills) {
      plan::Plan plan = job.plan(fill);
      // The plain fill is the one that users look at, so it is always tried.
      if (shouldGoOn() && (fill == 0 || (needed && !plan.extreme) || evidence.fills == 0))
        tryFill(plan, std::nullopt);
      else
        setAside(plan, "its loops may not end");
    }
  }

  void setAside(const plan::Plan &plan, const std::string &cause) {
    evidence.notes.push_back((plan.name.empty() ? "the run" : "fill '" + plan.name + "'") +
                             " was set aside: " + cause);
    if (firstTrouble.empty() || plan.name == "plain")
      firstTrouble = cause;
  }

  /// For what makes every result suspect, unless it is the inputs that are to blame.
  void distrust(const plan::Plan &plan, const std::string &cause) {
    if (plan.extreme)
      setAside(plan, cause);
    else
      settleAll(Status::Inconclusive, cause);
  }

  /// Whether the driver ends loops early that run as long as these did. It says so if it does.
  bool cutsLoops(const plan::Plan &plan, const std::optional<Sighting> &sighting) {
    if (!job.mayLoop || (sighting && sighting->iterations < kSafeIterations))
      return false;
    auto iterations = static_cast<uint32_t>(
        std::clamp<uint64_t>(sighting ? sighting->iterations * 2ULL : 0, 1 << 20, 1 << 24));
    auto [probe, program] = harness::makeLoopProbe(iterations);
    Outcome outcome = backend.execute(probe, program);
    uint64_t counted = outcome.done() ? plan::readBits(outcome.contents[0], 0, 32) : 0;
    if (counted == iterations)
      return false;
    distrust(plan, outcome.done() ? "the driver cuts loops short, after " +
                                        std::to_string(counted) + " iterations"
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
      cause = difference.resource + " varies at " + difference.place;
    }
    distrust(plan, "the original does not repeat: " + cause);
    return false;
  }

  void tryFill(const plan::Plan &plan, std::optional<Sighting> sighting) {
    Outcome before = backend.execute(plan, job.original);
    if (before.kind == Outcome::Kind::Unsupported)
      return settleAll(Status::Skipped, before.message);
    if (before.kind == Outcome::Kind::Refused)
      return settleAll(Status::Inconclusive, before.message);
    if (!before.done()) {
      timedOut |= before.kind == Outcome::Kind::TimedOut;
      ++crashes;
      return setAside(plan, "with the original, " + before.message);
    }
    if (!sighting && hasScout && !(sighting = scout(plan, UINT32_MAX)) &&
        scoutTrouble.kind == Outcome::Kind::TimedOut) {
      // A compiler may drop an endless loop that has no effect. What follows it then proves
      // nothing.
      timedOut = true;
      return setAside(plan,
                      "the original ends, but with its loops counted " + scoutTrouble.message);
    }
    if (cutsLoops(plan, sighting) || !repeats(plan, before))
      return;

    for (size_t index = 0; index < verdicts.size(); ++index)
      if (isOpen(verdicts[index]) && !tryCandidate(plan, before, index))
        return;
    ++evidence.fills;
    evidence.wordsWritten = std::max(evidence.wordsWritten, plan::countWrittenWords(plan, before));
    for (size_t index = 0; sighting && index < covered.size(); ++index)
      covered[index] |= sighting->blocks[index];
  }

  /// False if the fill has turned out to be of no use.
  bool tryCandidate(const plan::Plan &plan, const Outcome &before, size_t index) {
    Verdict &verdict = verdicts[index];
    const plan::Version &version = job.candidates[index];
    Outcome after = backend.execute(plan, version.program);
    if (!after.done()) {
      settle(verdict,
             after.kind == Outcome::Kind::Unsupported ? Status::Skipped : Status::Inconclusive,
             "with the second version only, " + after.message);
      return true;
    }
    std::optional<plan::Mismatch> mismatch =
        plan::compare(plan, before, after, options.toleranceUlps);
    if (mismatch) {
      for (int round = 0; round < kConfirmations; ++round)
        if (!repeats(plan, before))
          return false;
      verdict.difference = describe(plan, *mismatch, job.seed);
      settle(verdict, Status::Fail, explain(*verdict.difference));
    }
    if (!options.keep.empty() && (mismatch || verdict.pictures.empty() || plan.name == "plain")) {
      auto saved = savePictures(options.keep, version.name + suffix, plan, before, after);
      if (saved)
        verdict.pictures = std::move(*saved);
      else
        failure = saved.error();
    }
    return true;
  }

  void conclude() {
    if (evidence.wordsWritten == 0 && !firstTrouble.empty())
      settleAll(Status::Inconclusive, firstTrouble);
    else if (evidence.wordsWritten == 0)
      settleAll(Status::Inconclusive, "nothing was written");
    evidence.blocksExecuted = blocksCovered();
    evidence.blocksTotal = evidence.blocksExecuted ? job.scout.blocks : 0;
    if (evidence.fills && !evidence.blocksExecuted && !scoutTrouble.done())
      evidence.notes.push_back("coverage was not measured: " + scoutTrouble.message);
    if (options.toleranceUlps)
      evidence.notes.push_back("floats may be " + std::to_string(*options.toleranceUlps) +
                               " ULPs apart");
    for (Verdict &verdict : verdicts)
      verdict.evidence = evidence;
  }

  Backend &backend;
  const plan::Job &job;
  const Options &options;
  std::string suffix;
  std::vector<Verdict> verdicts;
  Evidence evidence;
  std::vector<uint32_t> covered;
  bool hasScout, timedOut = false;
  int crashes = 0;
  std::string firstTrouble;
  Outcome scoutTrouble;
  std::optional<Error> failure;
};

} // namespace

Result<std::vector<Verdict>> runTrial(Backend &backend, const plan::Job &job,
                                      const Options &options, std::string suffix) {
  return Trial(backend, job, options, std::move(suffix)).run();
}

} // namespace spvrt::run
