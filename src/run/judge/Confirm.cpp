#include "run/judge/Confirm.h"

#include "run/harness/LoopProbe.h"
#include "run/judge/Differences.h"
#include "run/judge/Simulated.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::run {
namespace {

using plan::Outcome;
using Type = LaunchResult::Type;

/// A driver that ends loops after 65,535 iterations counts those of up to 16 invocations together.
constexpr uint32_t kSafeIterations = 4000;

/// For what makes every result suspect, unless it is the inputs that are to blame.
Finding distrust(const Probe &probe, Verdict cause) {
  return {probe.plan.extreme ? Type::SetAside : Type::Final, std::move(cause)};
}

/// Whether the driver ends loops early that run as long as these did.
std::optional<Finding> findCutLoops(const Probe &probe, Backend &backend) {
  uint64_t longest = std::max(probe.first->iterations, probe.second ? probe.second->iterations : 0);
  if (longest < kSafeIterations || !backend.mayCutLoops())
    return std::nullopt;
  auto iterations = static_cast<uint32_t>(std::clamp<uint64_t>(longest * 2, 1 << 20, 1 << 24));
  auto [counting, program] = harness::makeLoopProbe(iterations);
  Outcome outcome = backend.execute(counting, program);
  uint64_t count = outcome.done() ? plan::readBits(outcome.contents[0], 0, 32) : 0;
  if (count == iterations)
    return std::nullopt;
  return distrust(probe,
                  Verdict::inconclusive(
                      Kind::LoopsCutShort,
                      outcome.done()
                          ? formatted("the driver cuts loops short, after {} iterations", count)
                          : "the driver's loops could not be tested: " + outcome.message));
}

/// Only what shaders write counts, and not what a script's own commands clear or copy.
plan::Written findWritten(const Pair &pair, const Probe &probe, const Outcome &outcome) {
  std::span<const plan::UndefinedOutput> undefined;
  if (probe.first)
    undefined = probe.first->undefined;
  if (std::ranges::all_of(probe.plan.steps, &plan::Step::runsPipeline))
    return plan::findWritten(probe.plan, outcome, undefined);
  plan::Plan idle = probe.plan;
  std::erase_if(idle.steps, std::mem_fn(&plan::Step::runsPipeline));
  Outcome baseline = pair.executeUninstrumented(idle, probe.launch, false);
  return baseline.done() ? plan::findWritten(probe.plan, outcome, undefined, &baseline)
                         : plan::Written();
}

} // namespace

std::optional<Finding> findUnrepeated(const Pair &pair, const Probe &probe, const Outcome &first,
                                      int rounds) {
  for (; rounds > 0; --rounds) {
    Outcome again = pair.executeUninstrumented(probe.plan, probe.launch, false);
    if (!again.done())
      return Finding{Type::SetAside, verdictOf(again, "with the original, ")};
    if (std::optional<plan::Mismatch> mismatch = pair.compare(probe.plan, first, again)) {
      Difference difference = describe(probe.plan, *mismatch, pair.job.seed);
      return distrust(probe, Verdict::inconclusive(
                                 Kind::NotRepeatable,
                                 formatted("the original does not repeat: {} varies at {}",
                                           difference.resource, difference.place),
                                 "look for a race or a value that is never written, and try one "
                                 "workgroup with --dispatch 1"));
    }
  }
  return std::nullopt;
}

Finding confirmOnDevice(const Pair &pair, const Probe &probe) {
  const Policy &policy = pair.policy;
  auto execute = [&](bool isCandidate) {
    return pair.executeUninstrumented(probe.plan, probe.launch, isCandidate);
  };
  Outcome before = execute(false);
  if (before.kind == Outcome::Kind::Unsupported || before.kind == Outcome::Kind::Refused)
    return {Type::Final, verdictOf(before)};
  if (!before.done())
    return {Type::SetAside, verdictOf(before, "with the original, ")};
  std::optional<Finding> doubt = findCutLoops(probe, policy.reference);
  if (!doubt && policy.spansBackends())
    doubt = findCutLoops(probe, policy.other);
  // A version that is known to be equal repeats the original, if the two agree.
  int rounds = plan::isKnownEqual(pair.likeness) && !policy.spansBackends() ? 0 : 1;
  if (doubt || (doubt = findUnrepeated(pair, probe, before, rounds)))
    return *doubt;

  Outcome after = execute(true);
  if (after.kind == Outcome::Kind::Crashed) // The runner has retried losses and timeouts.
    after = execute(true);
  if (!after.done()) {
    Verdict ending = verdictOf(after, policy.otherSide);
    // A lost device is no crash of the candidate's.
    return after.kind == Outcome::Kind::Lost ? Finding{Type::Final, ending}
                                             : policy.arbiter.judgeEnding(pair, ending);
  }
  excuseUndefined(probe, before, after);
  Finding finding{Type::Compared};
  if (std::optional<plan::Mismatch> mismatch = pair.compare(probe.plan, before, after))
    finding = policy.arbiter.judgeDifference({pair, probe, before, after, *mismatch});
  if (finding.type == Type::Compared) {
    finding.written = findWritten(pair, probe, before);
    finding.before = std::move(before);
    finding.after = std::move(after);
  }
  return finding;
}

} // namespace spvrt::run
