#include "run/judge/Confirm.h"

#include "run/harness/LoopProbe.h"
#include "run/judge/Differences.h"
#include "support/Format.h"

#include <algorithm>
#include <cstring>

namespace spvrt::run {
namespace {

using plan::Outcome;
using Type = Finding::Type;

/// A driver that ends loops after 65,535 iterations counts those of up to 16 invocations together.
constexpr uint32_t kSafeIterations = 4000;
/// How often the original must repeat itself again before a difference is believed.
constexpr int kRepetitions = 4;

class Confirmation {
public:
  Confirmation(const Pair &pair, const Probe &probe)
      : pair(pair), policy(pair.policy), probe(probe), plan(probe.plan) {}

  Finding run() {
    Outcome before = execute(false);
    if (before.kind == Outcome::Kind::Unsupported || before.kind == Outcome::Kind::Refused)
      return {Type::Final, verdictOf(before)};
    if (!before.done())
      return {Type::SetAside, verdictOf(before, "with the original, ")};
    std::optional<Finding> doubt = findCutLoops(policy.reference);
    if (!doubt && policy.spansBackends() && !policy.endsOnCpu())
      doubt = findCutLoops(policy.other);
    if (doubt || (doubt = findUnrepeated(before, 1)))
      return *doubt;

    Outcome after = execute(true);
    if (after.kind == Outcome::Kind::Crashed) // The runner has retried losses and timeouts.
      after = execute(true);
    if (!after.done())
      return judgeEnding(after);

    Verdict verdict = Verdict::pass();
    if (std::optional<plan::Mismatch> mismatch = pair.compare(plan, before, after)) {
      // Inputs on which the shader has no one right result say nothing about either side.
      if (std::optional<Verdict> undefined = policy.other.findUndefined(plan, after))
        return {Type::SetAside, *undefined};
      if ((doubt = findUnrepeated(before, kRepetitions)))
        return *doubt;
      verdict = judgeDifference(plan, before, after, *mismatch, pair.job.seed, policy);
      if (!policy.endsOnCpu() && !differsAgain(before)) {
        verdict.status = Status::Inconclusive;
        verdict.kind = Kind::NotRepeatable;
        verdict.reason.insert(0,
                              "the second version differed once, and not when it was run again: ");
      } else if (!policy.endsOnCpu() && agreeWhenPinned()) {
        verdict.status = Status::Inconclusive;
        verdict.kind = Kind::DriverRounding;
        verdict.reason.insert(
            0, "the driver rounds the two differently, and with --pin-floats they agree: ");
      } else if (!policy.endsOnCpu() && onlyNansChangeSign(*mismatch)) {
        verdict.status = Status::Inconclusive;
        verdict.kind = Kind::DriverRounding;
        verdict.reason.insert(0, "the sign of a NaN is the driver's choice, even when pinned: ");
      } else if (!policy.endsOnCpu() && !policy.isHasty && onlyDefinesUndefined(before, after)) {
        return {Type::SetAside,
                Verdict::inconclusive(Kind::UndefinedResult,
                                      "the original writes a value that it has left undefined")};
      }
    }
    uint64_t written = countWritten(before);
    return {Type::Compared, std::move(verdict), std::move(before), std::move(after), written};
  }

private:
  Outcome execute(bool isCandidate) const {
    return pair.executeUnguarded(plan, probe.launch, isCandidate);
  }

  /// For what makes every result suspect, unless it is the inputs that are to blame.
  Finding distrust(Kind kind, std::string cause) const {
    return {plan.extreme ? Type::SetAside : Type::Final,
            Verdict::inconclusive(kind, std::move(cause))};
  }

  /// Whether the driver ends loops early that run as long as these did.
  std::optional<Finding> findCutLoops(Backend &backend) const {
    uint64_t longest =
        std::max(probe.first->iterations, probe.second ? probe.second->iterations : 0);
    if (longest < kSafeIterations)
      return std::nullopt;
    auto iterations = static_cast<uint32_t>(std::clamp<uint64_t>(longest * 2, 1 << 20, 1 << 24));
    auto [counting, program] = harness::makeLoopProbe(iterations);
    Outcome outcome = backend.execute(counting, program);
    uint64_t count = outcome.done() ? plan::readBits(outcome.contents[0], 0, 32) : 0;
    if (count == iterations)
      return std::nullopt;
    return distrust(Kind::LoopsCutShort,
                    outcome.done()
                        ? formatted("the driver cuts loops short, after {} iterations", count)
                        : "the driver's loops could not be tested: " + outcome.message);
  }

  std::optional<Finding> findUnrepeated(const Outcome &first, int rounds) const {
    for (; rounds > 0; --rounds) {
      Outcome again = execute(false);
      if (!again.done())
        return Finding{Type::SetAside, verdictOf(again, "with the original, ")};
      if (std::optional<plan::Mismatch> mismatch = pair.compare(plan, first, again)) {
        Difference difference = describe(plan, *mismatch, pair.job.seed);
        return distrust(
            Kind::NotRepeatable,
            formatted("the original does not repeat: {} varies at {}; look for a race or a value "
                      "that is never written, and try one workgroup with --dispatch 1",
                      difference.resource, difference.place));
      }
    }
    return std::nullopt;
  }

  /// The original ran, and the candidate did not.
  Finding judgeEnding(const Outcome &after) const {
    Verdict verdict = verdictOf(after, policy.otherSide);
    if (after.kind == Outcome::Kind::Faulted)
      return {Type::SetAside, verdict};
    if (policy.endsOnCpu())
      return {Type::Final, verdict};
    // It has done so twice. The same program can differ only by the driver's doing, and one whose
    // guarded copy has ended can time out only by the device's.
    bool isAtFault = !pair.isSameProgram() && after.kind == Outcome::Kind::Crashed;
    verdict.status = isAtFault ? Status::Fail : Status::Inconclusive;
    return {Type::Final, verdict};
  }

  /// A version with a race of its own need not differ every time.
  bool differsAgain(const Outcome &before) const {
    for (int round = 0; round < kRepetitions; ++round)
      if (Outcome again = execute(true); again.done() && pair.compare(plan, before, again))
        return true;
    return false;
  }

  /// What both versions write in another form, if their guarded copies in that form finish safely.
  /// With `mustAgree`, nothing if they differ.
  std::optional<std::array<Outcome, 2>> executeBoth(plan::Form form, bool mustAgree) const {
    Prober prober(pair);
    std::optional<Outcome> first = prober.tryForm(probe, false, form);
    std::optional<Outcome> second = first ? prober.tryForm(probe, true, form) : std::nullopt;
    if (!second || (mustAgree && pair.compare(plan, *first, *second)))
      return std::nullopt;
    std::array both{pair.executeUnguarded(plan, probe.launch, false, form),
                    pair.executeUnguarded(plan, probe.launch, true, form)};
    if (!both[0].done() || !both[1].done() || (mustAgree && pair.compare(plan, both[0], both[1])))
      return std::nullopt;
    return both;
  }

  bool agreeWhenPinned() const { return !pair.isPinned && executeBoth({.isPinned = true}, true); }

  /// Pinning is meant to leave the driver no freedom, but NoContraction lets it move a negation
  /// past the operation that makes a NaN, such as 0 / 0.
  bool onlyNansChangeSign(const plan::Mismatch &mismatch) const {
    return pair.isPinned && !policy.options.exactNans && mismatch.nanWords == mismatch.words &&
           (mismatch.before ^ mismatch.after) == mismatch.place.scalar.fromNumber(-0.0);
  }

  /// An optimizer may choose any value for an undefined one. So a word may differ if the original
  /// makes it from unwritten memory, and the candidate writes one that does not depend on that.
  bool onlyDefinesUndefined(const Outcome &before, const Outcome &after) const {
    std::optional<std::array<Outcome, 2>> others = executeBoth({.startsOtherwise = true}, false);
    if (!others)
      return false;
    Outcome excused = after;
    for (size_t index = 0; index < plan.resources.size(); ++index)
      for (size_t at = 0;
           plan.resources[index].observed && at + 4 <= excused.contents[index].size(); at += 4) {
        auto differ = [&](const plan::Bytes &a, const plan::Bytes &b) {
          return std::memcmp(&a[at], &b[at], 4) != 0;
        };
        if (differ(before.contents[index], (*others)[0].contents[index]) &&
            !differ(after.contents[index], (*others)[1].contents[index]) &&
            differ(after.contents[index], plan.resources[index].data))
          std::memcpy(&excused.contents[index][at], &before.contents[index][at], 4);
      }
    return !pair.compare(plan, before, excused);
  }

  /// Only what shaders write counts, and not what a script's own commands clear or copy.
  uint64_t countWritten(const Outcome &outcome) const {
    if (std::ranges::all_of(plan.steps, &plan::Step::runsPipeline))
      return plan::countWrittenWords(plan, outcome);
    plan::Plan idle = plan;
    std::erase_if(idle.steps, std::mem_fn(&plan::Step::runsPipeline));
    Outcome baseline = pair.executeUnguarded(idle, probe.launch, false);
    return baseline.done() ? plan::countWrittenWords(plan, outcome, &baseline) : 0;
  }

  const Pair &pair;
  const Policy &policy;
  const Probe &probe;
  const plan::Plan &plan;
};

} // namespace

Finding confirm(const Pair &pair, const Probe &probe) { return Confirmation(pair, probe).run(); }

} // namespace spvrt::run
