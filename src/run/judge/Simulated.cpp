#include "run/judge/Simulated.h"

#include "run/judge/Differences.h"
#include "run/judge/Rounding.h"

#include <algorithm>
#include <cmath>

namespace spvrt::run {
namespace {

using plan::Outcome;
using Type = LaunchResult::Type;

/// The searched launches whose atomics are delayed too.
constexpr uint32_t kDelayedLaunches = 64;

/// The simulator is reached through the programs of a job, so there is nothing to execute here.
class NoDevice final : public Backend {
public:
  void beginJob() override {}
  Outcome execute(const plan::Plan &, const plan::Program &) override { return {}; }
  plan::DeviceInfo device() const override { return {.name = "the simulator", .isCpu = true}; }
};

std::span<const std::byte> bytesOf(const Outcome &outcome, const plan::ByteRange &range) {
  std::span<const std::byte> all = outcome.contents[range.resource];
  return range.end <= all.size() ? all.subspan(range.begin, range.end - range.begin) : all.first(0);
}

void excuse(const plan::ByteRange &range, const Outcome &before, Outcome &after) {
  if (std::span<const std::byte> bytes = bytesOf(before, range);
      !bytes.empty() && !after.contents[range.resource].empty())
    std::ranges::copy(bytes, &after.contents[range.resource][range.begin]);
}

/// Excuses what the workgroups that have not run may yet change: what only one version has written,
/// and all that atomics may have added to.
void excuseUnfinished(const plan::Plan &plan, const plan::Simulation &first,
                      const plan::Simulation &second, Outcome &rest) {
  for (uint32_t index = 0; index < plan.resources.size(); ++index) {
    const plan::Bytes &start = plan.resources[index].data, &before = first.outcome.contents[index],
                      &after = second.outcome.contents[index];
    for (size_t byte = 0; plan.resources[index].observed && byte < start.size(); byte += 4)
      if (uint32_t old = plan::wordAt(start, byte); first.usesAtomics || second.usesAtomics ||
                                                    plan::wordAt(before, byte) == old ||
                                                    plan::wordAt(after, byte) == old)
        excuse({index, byte, std::min(byte + 4, start.size())}, first.outcome, rest);
  }
}

class Rerunner {
public:
  Rerunner(const Pair &pair, const Probe &probe) : pair(pair), probe(probe) {}

  /// Both versions have been simulated on this launch before.
  plan::Simulation run(bool isCandidate, plan::Conditions conditions = {}) const {
    return run(probe.plan, probe.launch, isCandidate, conditions);
  }

  /// Excuses the outputs that may depend on the order of invocations, if they do: on this launch,
  /// or on a fill, as a small launch can hide that.
  void excuseOrder(const plan::Simulation &first, Outcome &after) const {
    const std::vector<plan::ByteRange> &ranges = first.profile.unordered;
    if (ranges.empty())
      return;
    std::set<std::pair<uint32_t, uint64_t>> varying;
    auto compareSchedules = [&](const plan::Plan &plan, const plan::Launch &launch,
                                const plan::Simulation &usual) {
      for (uint32_t schedule = 1; schedule <= plan::kDelayingSchedule; ++schedule) {
        plan::Simulation other = run(plan, launch, false, {.schedule = schedule});
        if (!other.isFinished) // A workgroup waits for one that would come before it.
          other = run(plan, launch, false, {.schedule = schedule, .keepsWorkgroupOrder = true});
        for (const plan::ByteRange &range : usual.profile.unordered)
          if (other.isFinished &&
              !std::ranges::equal(bytesOf(usual.outcome, range), bytesOf(other.outcome, range)))
            varying.emplace(range.resource, range.begin);
      }
    };
    compareSchedules(probe.plan, probe.launch, first);
    plan::Launch fill = *pair.launches->launch(plan::Launch::Source::Fill, 0);
    fill.subgroupSize = probe.launch.subgroupSize;
    plan::Plan plan = pair.launches->plan(fill);
    if (plan::Simulation usual = run(plan, fill, false, {}); usual.profile.faults.empty())
      compareSchedules(plan, fill, usual);
    for (const plan::ByteRange &range : ranges)
      if (varying.contains({range.resource, range.begin}))
        excuse(range, first.outcome, after);
  }

  Finding judge(const Outcome &before, const Outcome &after, const plan::Mismatch &mismatch) const {
    return judgeOutputs(
        {pair, probe, before, after, mismatch}, [&](bool isCandidate, const plan::Noise &noise) {
          plan::Simulation noisy = run(isCandidate, {.noise = noise});
          return noisy.isFinished ? std::optional(std::move(noisy.outcome)) : std::nullopt;
        });
  }

private:
  plan::Simulation run(const plan::Plan &plan, const plan::Launch &launch, bool isCandidate,
                       plan::Conditions conditions) const {
    // Noise and another schedule can make loops longer.
    conditions.mostIterations = std::min<uint64_t>(
        uint64_t{4} * std::max({probe.budget, probe.first->iterations, probe.second->iterations}),
        UINT32_MAX);
    conditions.mostWork = mostWorkOf(pair.policy);
    if (probe.wasSampled)
      conditions.sample = probe.launch.number;

    Result<plan::Simulation> simulation = pair.simulate(plan, launch, isCandidate, conditions);
    return simulation
               ? std::move(*simulation)
               : plan::Simulation{
                     .outcome = {.contents = std::vector<plan::Bytes>(plan.resources.size())},
                     .isFinished = false};
  }

  const Pair &pair;
  const Probe &probe;
};

} // namespace

uint64_t mostWorkOf(const Policy &policy) {
  constexpr double kWorkPerSecond = 4e8;
  return static_cast<uint64_t>(std::min(policy.options.timeoutSeconds * kWorkPerSecond, 1e15));
}

bool differsIfDelayed(const Pair &pair, const Probe &probe, const Outcome &before) {
  if (probe.launch.number >= kDelayedLaunches && !pair.chosenLaunch)
    return false;
  // One that waits for an update never ends, which says nothing.
  plan::Simulation delayed = Rerunner(pair, probe).run(true, {.schedule = plan::kDelayingSchedule});
  if (!delayed.isFinished || !delayed.profile.faults.empty())
    return false;
  excuseUndefined(*probe.first, before, delayed.outcome);
  return pair.compare(probe.plan, before, delayed.outcome).has_value();
}

Policy simulatorPolicy(const Options &options) {
  static NoDevice none;
  Policy policy{.reference = none, .options = options, .isSimulated = true};
  policy.options.againstDevice.clear();
  return policy;
}

Result<std::vector<uint32_t>> findSubgroupSizes(const Pair &pair) {
  plan::Launch launch =
      pair.chosenLaunch.value_or(*pair.launches->launch(plan::Launch::Source::Fill, 0));
  plan::Plan plan = pair.launches->plan(launch);
  std::vector<uint32_t> sizes;
  Error refusal{ErrorKind::Unsupported,
                "it needs full subgroups, and no size from 8 to 128 divides its workgroup"};
  for (uint32_t size : plan::kSubgroupSizes) {
    bool usesSubgroups = false, suits = true;
    for (bool isCandidate : {false, true}) {
      Result<plan::Simulation> idle =
          pair.simulate(plan, launch, isCandidate, {.subgroupSize = size, .mostWork = 0});
      if (!idle && launch.subgroupSize != 0)
        return idle.error();
      // A kernel may refuse only some sizes.
      if (!idle)
        refusal = idle.error();
      usesSubgroups |= !idle || idle->usesSubgroups;
      suits &= idle && !idle->lacksFullSubgroups;
    }
    if (!usesSubgroups || launch.subgroupSize != 0)
      return sizes;
    if (suits)
      sizes.push_back(size);
  }
  if (sizes.empty())
    return refusal;
  return sizes;
}

void excuseUndefined(const plan::Profile &first, const Outcome &before, Outcome &after) {
  for (const plan::UndefinedOutput &output : first.undefined)
    excuse(output.bytes, before, after);
}

void excuseUndefined(const Probe &probe, const Outcome &before, Outcome &after) {
  for (const std::optional<plan::Profile> *profile : {&probe.first, &probe.second})
    if (*profile)
      excuseUndefined(**profile, before, after);
}

void findUndefinedOutputs(const plan::Plan &plan, const plan::Profile &first, const Outcome &before,
                          plan::Profile &second, Outcome &after) {
  auto open = first.undefined.begin();
  for (const plan::UndefinedOutput &output : second.undefined) {
    auto [resource, byte, end] = output.bytes;
    while (byte < end && second.faults.empty() && plan.resources[resource].observed) {
      while (open != first.undefined.end() &&
             std::pair(open->bytes.resource, open->bytes.end) <= std::pair(resource, byte))
        ++open;
      if (open != first.undefined.end() && open->bytes.resource == resource &&
          open->bytes.begin <= byte) {
        byte = open->bytes.end;
        continue;
      }
      auto [scalar, bit] = plan::placeOf(plan.resources[resource], 8 * byte);
      if (!scalar.isNan(plan::readBits(before.contents[resource], bit, scalar.bits)))
        second.faults.emplace(Kind::UndefinedResult, output.cause).first->second.what +=
            ", and the result is stored";
      byte = (bit + scalar.bits + 7) / 8;
    }
    excuse(output.bytes, before, after);
  }
}

Finding confirmBySimulation(const Pair &pair, const Probe &probe) {
  Rerunner rerunner(pair, probe);
  plan::Simulation first = rerunner.run(false),
                   second = rerunner.run(
                       true, {.schedule = probe.isDelayed ? plan::kDelayingSchedule : 0});
  const Outcome &before = first.outcome;
  findUndefinedOutputs(probe.plan, first.profile, before, second.profile, second.outcome);
  excuseUndefined(first.profile, before, second.outcome);
  Finding finding{Type::Compared};
  Outcome rest = second.outcome;
  auto objectIfDifferent = [&](Status status, Kind kind, std::string_view context) {
    std::optional<plan::Mismatch> mismatch = pair.compare(probe.plan, before, rest);
    if (mismatch)
      finding = findingOn({pair, probe, before, rest, *mismatch}, status, kind, context);
    return mismatch.has_value();
  };
  if (probe.wasSampled) {
    objectIfDifferent(
        Status::Inconclusive, Kind::DoesNotEnd,
        "the grid takes too long to simulate whole, and other workgroups may make up for this: ");
    excuseUnfinished(probe.plan, first, second, rest);
  }
  if (probe.isDelayed) {
    rerunner.excuseOrder(first, rest);
    if (std::optional<plan::Mismatch> mismatch = pair.compare(probe.plan, before, rest);
        mismatch &&
        rerunner.judge(before, rest, *mismatch).objection->kind != Kind::RoundingDiffers)
      objectIfDifferent(
          Status::Fail, Kind::Race,
          "with the second version only, the result depends on the order of atomics: ");
  } else if (objectIfDifferent(
                 Status::Inconclusive, Kind::UndefinedResult,
                 "the versions differ only where the order of invocations decides: ")) {
    rerunner.excuseOrder(first, rest);
    if (std::optional<plan::Mismatch> mismatch = pair.compare(probe.plan, before, rest))
      finding = rerunner.judge(before, rest, *mismatch);
  }
  finding.written = probe.written;
  finding.before = std::move(first.outcome);
  finding.after = std::move(second.outcome);
  return finding;
}

} // namespace spvrt::run
