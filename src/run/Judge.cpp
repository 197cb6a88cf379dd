#include "run/Judge.h"

#include "plan/Compare.h"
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

std::string explain(const Difference &difference) {
  std::string text = difference.resource + " differs at " + difference.place + ": " +
                     difference.before + " (" + difference.beforeBits + ") became " +
                     difference.after + " (" + difference.afterBits + ")";
  if (difference.ulps)
    text += ", " + std::to_string(*difference.ulps) + (*difference.ulps == 1 ? " ULP" : " ULPs") +
            " apart";
  return text + "; " + std::to_string(difference.wordsDiffering) +
         (difference.wordsDiffering == 1 ? " word differs, " : " words differ, ") +
         std::to_string(difference.wordsDifferingInNanBits) + " only in NaN bits (--seed " +
         std::to_string(difference.seed) + ", fill '" + difference.fill + "')";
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
                        .fill = plan.name};
  if (scalar.isFloat() && !scalar.isNan(mismatch.before) && !scalar.isNan(mismatch.after))
    difference.ulps = scalar.ulpsBetween(mismatch.before, mismatch.after);
  return difference;
}

/// Decides one job.
class Trial {
public:
  Trial(Backend &backend, const plan::Job &job, const Options &options, std::string suffix)
      : backend(backend), job(job), options(options), suffix(std::move(suffix)),
        verdicts(job.candidates.size()), covered((size_t{job.scout.blocks} + 31) / 32),
        hasScout(!job.scout.program.empty()) {}

  Result<std::vector<Verdict>> run() {
    backend.beginJob();
    for (size_t index = 0; index < verdicts.size(); ++index) {
      const plan::Refusal &own = job.candidates[index].refusal;
      if (const plan::Refusal &refusal = own.reason.empty() ? job.refusal : own;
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
      scoutTrouble = outcome.message;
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
    evidence.notes.push_back("fill '" + plan.name + "' was set aside: " + cause);
    if (firstTrouble.empty())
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
    if (job.scout.program.empty() || (sighting && sighting->iterations < kSafeIterations))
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
    if (!sighting)
      sighting = scout(plan, UINT32_MAX);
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
      settleAll(Status::Inconclusive,
                "nothing was written in " + std::to_string(evidence.fills) + " fills");
    evidence.blocksExecuted = blocksCovered();
    evidence.blocksTotal = evidence.blocksExecuted ? job.scout.blocks : 0;
    if (evidence.fills && !evidence.blocksExecuted && !scoutTrouble.empty())
      evidence.notes.push_back("coverage was not measured: " + scoutTrouble);
    if (options.toleranceUlps)
      evidence.notes.push_back("floats may be " + std::to_string(*options.toleranceUlps) +
                               " ULPs apart");
    for (Verdict &verdict : verdicts)
      verdict.evidence = evidence;
  }

  Backend &backend;
  const plan::Job &job;
  const Options &options;
  /// Keeps the pictures of several entry points apart.
  std::string suffix;
  std::vector<Verdict> verdicts;
  Evidence evidence;
  std::vector<uint32_t> covered;
  bool hasScout, timedOut = false;
  int crashes = 0;
  std::string firstTrouble, scoutTrouble;
  std::optional<Error> failure;
};

/// Joins the verdict on one more entry point to those before.
void join(Verdict &all, Verdict next) {
  constexpr std::array order{Status::Pass, Status::Skipped, Status::Inconclusive, Status::Fail};
  if (std::find(order.begin(), order.end(), next.status) >
      std::find(order.begin(), order.end(), all.status)) {
    all.status = next.status;
    all.reason = std::move(next.reason);
    all.difference = std::move(next.difference);
  }
  all.evidence.fills += next.evidence.fills;
  all.evidence.wordsWritten += next.evidence.wordsWritten;
  all.evidence.blocksExecuted += next.evidence.blocksExecuted;
  all.evidence.blocksTotal += next.evidence.blocksTotal;
  all.evidence.notes.insert(all.evidence.notes.end(), next.evidence.notes.begin(),
                            next.evidence.notes.end());
  all.pictures.insert(all.pictures.end(), next.pictures.begin(), next.pictures.end());
}

} // namespace

Result<std::vector<Verdict>> judge(Backend &backend, std::span<const plan::Job> jobs,
                                   size_t candidates, const Options &options) {
  std::vector<Verdict> verdicts(candidates, {.reason = "the module has no entry point to run"});
  std::vector<bool> judged(candidates);
  for (size_t number = 0; number < jobs.size(); ++number) {
    const plan::Job &job = jobs[number];
    Result<std::vector<Verdict>> own =
        Trial(backend, job, options, number ? "-entry" + std::to_string(number + 1) : "").run();
    if (!own)
      return own.error();
    for (size_t position = 0; position < own->size(); ++position) {
      Verdict &verdict = (*own)[position];
      uint32_t index = job.candidates[position].index;
      if (jobs.size() > 1 && !verdict.reason.empty())
        verdict.reason = "entry point '" + job.entryPoint + "': " + verdict.reason;
      if (judged[index])
        join(verdicts[index], std::move(verdict));
      else
        verdicts[index] = std::move(verdict);
      judged[index] = true;
    }
  }
  for (Verdict &verdict : verdicts) {
    verdict.device = backend.device().name;
    verdict.driver = backend.device().driver;
  }
  return verdicts;
}

} // namespace spvrt::run
