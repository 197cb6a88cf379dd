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
    if (std::optional<Finding> doubt = findCutLoops(); doubt || (doubt = findUnrepeated(before, 1)))
      return *doubt;

    Outcome after = execute(true);
    if (after.kind == Outcome::Kind::Crashed || after.kind == Outcome::Kind::TimedOut)
      after = execute(true);
    if (!after.done())
      return judgeEnding(after);

    Verdict verdict = Verdict::pass();
    if (std::optional<plan::Mismatch> mismatch = pair.compare(plan, before, after)) {
      // Inputs on which the shader has no one right result say nothing about either side.
      if (std::optional<Verdict> undefined = policy.other.findUndefined(plan, after))
        return {Type::SetAside, *undefined};
      if (std::optional<Finding> doubt = findUnrepeated(before, kRepetitions))
        return *doubt;
      verdict = judgeDifference(plan, before, after, *mismatch, pair.job.seed, policy);
      if (!policy.spansBackends() && agreeWhenPinned()) {
        verdict.status = Status::Inconclusive;
        verdict.kind = Kind::DriverRounding;
        verdict.reason.insert(
            0, "the driver rounds the two differently, and with --pin-floats they agree: ");
      } else if (!policy.spansBackends() && onlyDefinesUndefined(before, after)) {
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
    return *pair.execute(plan, probe.launch, isCandidate, {});
  }

  /// For what makes every result suspect, unless it is the inputs that are to blame.
  Finding distrust(Kind kind, std::string cause) const {
    return {plan.extreme ? Type::SetAside : Type::Final,
            Verdict::inconclusive(kind, std::move(cause))};
  }

  /// Whether the driver ends loops early that run as long as these did.
  std::optional<Finding> findCutLoops() const {
    if (!pair.job.mayLoop || (probe.first && probe.first->iterations < kSafeIterations))
      return std::nullopt;
    auto iterations = static_cast<uint32_t>(
        std::clamp<uint64_t>(probe.first ? probe.first->iterations * 2ULL : 0, 1 << 20, 1 << 24));
    auto [counting, program] = harness::makeLoopProbe(iterations);
    Outcome outcome = policy.reference.execute(counting, program);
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
      std::optional<plan::Mismatch> mismatch;
      if (again.done() && !(mismatch = pair.compare(plan, first, again)))
        continue;
      std::string cause = again.message;
      if (mismatch) {
        Difference difference = describe(plan, *mismatch, pair.job.seed);
        cause = formatted("{} varies at {}", difference.resource, difference.place);
      }
      return distrust(Kind::NotRepeatable, "the original does not repeat: " + cause);
    }
    return std::nullopt;
  }

  /// The original ran, and the candidate did not.
  Finding judgeEnding(const Outcome &after) const {
    Verdict verdict = verdictOf(after, policy.otherSide);
    if (after.kind == Outcome::Kind::Faulted)
      return {Type::SetAside, verdict};
    if (policy.spansBackends())
      return {Type::Final, verdict};
    // It has done so twice. The same program can differ only by the driver's doing.
    bool isAtFault =
        !pair.isSameProgram() && (verdict.kind == Kind::Crashed || verdict.kind == Kind::TimedOut);
    verdict.status = isAtFault ? Status::Fail : Status::Inconclusive;
    return {Type::Final, verdict};
  }

  bool agreeWhenPinned() const {
    if (pair.isPinned)
      return false;
    std::optional<Outcome> before = pair.execute(plan, probe.launch, false, {.isPinned = true});
    std::optional<Outcome> after = pair.execute(plan, probe.launch, true, {.isPinned = true});
    return before && after && before->done() && after->done() &&
           !pair.compare(plan, *before, *after);
  }

  /// An optimizer may choose any value for an undefined one. So a word may differ if the original
  /// makes it from unwritten memory, and the candidate writes one that does not depend on that.
  bool onlyDefinesUndefined(const Outcome &before, const Outcome &after) const {
    std::array<std::optional<Outcome>, 2> others;
    for (bool isCandidate : {false, true}) {
      others[isCandidate] =
          pair.execute(plan, probe.launch, isCandidate, {.startsOtherwise = true});
      if (!others[isCandidate] || !others[isCandidate]->done())
        return false;
    }
    Outcome excused = after;
    for (size_t index = 0; index < plan.resources.size(); ++index)
      for (size_t at = 0;
           plan.resources[index].observed && at + 4 <= excused.contents[index].size(); at += 4) {
        auto differ = [&](const plan::Bytes &a, const plan::Bytes &b) {
          return std::memcmp(&a[at], &b[at], 4) != 0;
        };
        if (differ(before.contents[index], others[0]->contents[index]) &&
            !differ(after.contents[index], others[1]->contents[index]) &&
            differ(after.contents[index], plan.resources[index].data))
          std::memcpy(&excused.contents[index][at], &before.contents[index][at], 4);
      }
    return !pair.compare(plan, before, excused);
  }

  /// Only what shaders write counts, and not what a script's own commands clear or copy.
  uint64_t countWritten(const Outcome &outcome) const {
    auto isCommand = [](const plan::Step &step) {
      return step.kind == plan::Step::Kind::Clear || step.kind == plan::Step::Kind::Copy;
    };
    if (std::ranges::none_of(plan.steps, isCommand))
      return plan::countWrittenWords(plan, outcome);
    plan::Plan idle = plan;
    std::erase_if(idle.steps, std::not_fn(isCommand));
    std::optional<Outcome> baseline = pair.execute(idle, probe.launch, false, {});
    return baseline->done() ? plan::countWrittenWords(plan, outcome, &*baseline) : 0;
  }

  const Pair &pair;
  const Policy &policy;
  const Probe &probe;
  const plan::Plan &plan;
};

} // namespace

Finding confirm(const Pair &pair, const Probe &probe) { return Confirmation(pair, probe).run(); }

} // namespace spvrt::run
