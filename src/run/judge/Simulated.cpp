#include "run/judge/Simulated.h"

#include "run/judge/Differences.h"

#include <algorithm>
#include <cmath>

namespace spvrt::run {
namespace {

using plan::Outcome;
using Type = LaunchResult::Type;

/// How many other schedules, and how many patterns of noise, are tried.
constexpr uint32_t kReruns = 3;
/// A difference is put down to rounding up to this multiple of what noise does to the same scalar.
constexpr double kSpreads = 16;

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
      for (uint32_t schedule = 1; schedule <= kReruns; ++schedule) {
        Outcome other = run(plan, launch, false, {.schedule = schedule}).outcome;
        for (const plan::ByteRange &range : usual.profile.unordered)
          if (!std::ranges::equal(bytesOf(usual.outcome, range), bytesOf(other, range)))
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

  /// Excuses each scalar that noise in the original's floats moves about as far.
  void excuseRounding(const Outcome &before, Outcome &after) const {
    std::vector<Outcome> noisy;
    for (uint32_t noise = 1; noise <= kReruns; ++noise)
      if (plan::Simulation own = run(false, {.noise = noise}); own.isFinished)
        noisy.push_back(std::move(own.outcome));
    for (uint32_t index = 0; index < probe.plan.resources.size(); ++index) {
      const plan::Bytes &left = before.contents[index];
      plan::Bytes &right = after.contents[index];
      for (size_t byte = 0; probe.plan.resources[index].observed && byte < left.size(); ++byte) {
        if (left[byte] == right[byte])
          continue;
        auto [scalar, offset] =
            plan::placeOf(probe.plan.resources[index],
                          8 * byte + std::countr_zero(uint8_t(left[byte] ^ right[byte])));
        uint64_t bits = plan::readBits(left, offset, scalar.bits);
        auto distanceTo = [&](const plan::Bytes &other) {
          return std::abs(scalar.toNumber(plan::readBits(other, offset, scalar.bits)) -
                          scalar.toNumber(bits));
        };
        if (std::ranges::any_of(noisy, [&](const Outcome &each) {
              return distanceTo(right) <= kSpreads * distanceTo(each.contents[index]);
            }))
          plan::writeBits(right, offset, scalar.bits, bits);
      }
    }
  }

private:
  plan::Simulation run(const plan::Plan &plan, const plan::Launch &launch, bool isCandidate,
                       plan::Conditions conditions) const {
    // Noise and another schedule can make loops longer.
    conditions.mostIterations = std::min<uint64_t>(
        uint64_t{4} * std::max({probe.budget, probe.first->iterations, probe.second->iterations}),
        UINT32_MAX);
    conditions.mostWork = kLongSimulation;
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
  for (uint32_t size : plan::kSubgroupSizes) {
    bool usesSubgroups = false, suits = true;
    for (bool isCandidate : {false, true}) {
      Result<plan::Simulation> idle =
          pair.simulate(plan, launch, isCandidate, {.subgroupSize = size, .mostWork = 0});
      if (!idle)
        return idle.error();
      usesSubgroups |= idle->usesSubgroups;
      suits &= !idle->lacksFullSubgroups;
    }
    if (!usesSubgroups || launch.subgroupSize != 0)
      return sizes;
    if (suits)
      sizes.push_back(size);
  }
  if (sizes.empty())
    return Error{ErrorKind::Unsupported,
                 "it needs full subgroups, and no size from 8 to 128 divides its workgroup"};
  return sizes;
}

void excuseUndefined(const plan::Profile &first, plan::Profile &second, const Outcome &before,
                     Outcome &after) {
  auto open = first.undefined.begin();
  for (const auto &[bytes, cause] : second.undefined) {
    uint64_t excused = bytes.begin;
    for (;
         open != first.undefined.end() &&
         std::pair(open->bytes.resource, open->bytes.begin) <= std::pair(bytes.resource, excused) &&
         excused < bytes.end;
         ++open) {
      if (open->bytes.resource == bytes.resource)
        excused = std::max(excused, open->bytes.end);
      if (excused > bytes.end)
        break;
    }
    if (excused < bytes.end && second.faults.empty())
      second.faults.emplace(Kind::UndefinedResult, cause).first->second.what +=
          ", and the result is stored";
  }
  for (const plan::UndefinedOutput &output : first.undefined)
    excuse(output.bytes, before, after);
}

Finding confirmBySimulation(const Pair &pair, const Probe &probe) {
  Rerunner rerunner(pair, probe);
  plan::Simulation first = rerunner.run(false), second = rerunner.run(true);
  const Outcome &before = first.outcome;
  excuseUndefined(first.profile, second.profile, before, second.outcome);
  Finding finding{Type::Compared};
  Outcome rest = second.outcome;
  auto objectIfDifferent = [&](Status status, Kind kind, std::string_view context) {
    std::optional<plan::Mismatch> mismatch = pair.compare(probe.plan, before, rest);
    if (mismatch)
      finding = findingOn({pair, probe, before, rest, *mismatch}, status, kind, context);
    return mismatch.has_value();
  };
  if (objectIfDifferent(Status::Inconclusive, Kind::UndefinedResult,
                        "the versions differ only where the order of invocations decides: ")) {
    rerunner.excuseOrder(first, rest);
    if (objectIfDifferent(Status::Inconclusive, Kind::DriverRounding,
                          "the versions differ no more than rounding explains: ")) {
      Outcome all = rest;
      rerunner.excuseRounding(before, rest);
      // Once a difference is real, the verdict tells of all that differs.
      if (pair.compare(probe.plan, before, std::exchange(rest, std::move(all))))
        objectIfDifferent(Status::Fail, Kind::BitsDiffer, "");
    }
  }
  finding.written = probe.written;
  finding.before = std::move(first.outcome);
  finding.after = std::move(second.outcome);
  return finding;
}

} // namespace spvrt::run
