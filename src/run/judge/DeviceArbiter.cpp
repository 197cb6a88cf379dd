// A difference between two programs on Vulkan fails only if it repeats, and nothing that Vulkan
// leaves open explains it.

#include "run/judge/Confirm.h"
#include "run/judge/Differences.h"
#include "run/judge/Rounding.h"
#include "run/judge/Simulated.h"

#include <cstring>

namespace spvrt::run {
namespace {

using plan::Outcome;
using Type = LaunchResult::Type;

/// A version with a race of its own need not differ every time.
bool differsAgain(const Disagreement &found) {
  const Probe &probe = found.probe;
  for (int round = 0; round < kRepetitions; ++round)
    if (Outcome again = found.pair.executeUninstrumented(probe.plan, probe.launch, true);
        again.done() && found.pair.compare(probe.plan, found.before, again))
      return true;
  return false;
}

/// What both versions write in another form, if their instrumented copies in that form finish
/// safely. With `mustAgree`, nothing if they differ.
std::optional<std::array<Outcome, 2>> executeBoth(const Pair &pair, const Probe &probe,
                                                  const plan::Form &form, bool mustAgree) {
  Prober prober(pair);
  if (!prober.runForm(probe, false, form).isSafe() || !prober.runForm(probe, true, form).isSafe())
    return std::nullopt;
  std::array both{pair.executeUninstrumented(probe.plan, probe.launch, false, form),
                  pair.executeUninstrumented(probe.plan, probe.launch, true, form)};
  if (!both[0].done() || !both[1].done())
    return std::nullopt;
  if (mustAgree)
    excuseUndefined(probe, both[0], both[1]);
  return mustAgree && pair.compare(probe.plan, both[0], both[1]) ? std::nullopt
                                                                 : std::optional(both);
}

/// An optimizer may choose any value for an undefined one. So a word may differ if the original
/// makes it from unwritten memory, and the candidate writes one that does not depend on that.
bool onlyDefinesUndefined(const Disagreement &found) {
  const auto &[pair, probe, before, after, mismatch] = found;
  if (!pair.programs->mayReadUnwritten())
    return false;
  std::optional<std::array<Outcome, 2>> others =
      executeBoth(pair, withOtherStart(probe), {}, false);
  if (!others)
    return false;
  const plan::Plan &plan = probe.plan;
  Outcome excused = after;
  for (size_t index = 0; index < plan.resources.size(); ++index)
    for (size_t at = 0; plan.resources[index].observed && at + 4 <= excused.contents[index].size();
         at += 4) {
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

class DeviceArbiter final : public Arbiter {
public:
  /// It has ended so twice. The same program can differ only by the driver's doing, and one whose
  /// instrumented copy has ended can time out only by the device's.
  Finding judgeEnding(const Pair &pair, Verdict verdict) const override {
    bool isAtFault = !pair.isSameProgram() && verdict.kind == Kind::Crashed;
    verdict.status = isAtFault ? Status::Fail : Status::Inconclusive;
    return {Type::Final, std::move(verdict)};
  }

  Finding judgeDifference(const Disagreement &whole) const override {
    const Pair &pair = whole.pair;
    const Probe &probe = whole.probe;
    if (std::optional<Finding> doubt = findUnrepeated(pair, probe, whole.before, kRepetitions))
      return *doubt;
    if (pair.isSameProgram() && !pair.policy.spansBackends())
      return findingOn(whole, Status::Inconclusive, Kind::NotRepeatable,
                       "the same program gave another result: ");
    Outcome after = whole.after;
    for (auto [resource, begin, end] : probe.first->unordered)
      if (resource < probe.plan.resources.size() && probe.plan.resources[resource].observed)
        std::copy_n(whole.before.contents[resource].begin() + begin, end - begin,
                    after.contents[resource].begin() + begin);
    std::optional<plan::Mismatch> rest = pair.compare(probe.plan, whole.before, after);
    if (!rest)
      return findingOn(whole, Status::Inconclusive, Kind::UndefinedResult,
                       "the versions differ only where the order of invocations decides: ");

    Disagreement found{pair, probe, whole.before, after, *rest};
    auto object = [&](Status status, Kind kind, std::string_view context) {
      return findingOn(found, status, kind, context);
    };
    if (!differsAgain(found))
      return object(Status::Inconclusive, Kind::NotRepeatable,
                    "the second version differed once, and not when it was run again: ");
    if (!pair.isPinned && !pair.policy.options.allowRounding &&
        executeBoth(pair, probe, {.isPinned = true}, true))
      return object(Status::Inconclusive, Kind::DriverRounding,
                    "the driver rounds the two differently, and with --pin-floats they agree: ");
    if (!pair.policy.isTryOfReduction && onlyDefinesUndefined(found))
      return {Type::SetAside,
              Verdict::inconclusive(Kind::UndefinedResult,
                                    "the original writes a value that it has left undefined")};
    return judgeOutputs(
        found, [&](bool isCandidate, const plan::Noise &noise) -> std::optional<Outcome> {
          Prober::Trial trial = Prober(pair).runForm(probe, isCandidate, {.noise = noise});
          // Noise may send one invocation's index out of range. An instrumented copy finishes the
          // others.
          bool hasEnded =
              trial.profile && (trial.wasSimulated ? trial.isSafe() && !trial.wasSampled
                                                   : !trial.profile->has(Kind::DoesNotEnd));
          return hasEnded ? std::optional(std::move(trial.outcome)) : std::nullopt;
        });
  }
};

} // namespace

const Arbiter &deviceArbiter() {
  static const DeviceArbiter arbiter;
  return arbiter;
}

} // namespace spvrt::run
