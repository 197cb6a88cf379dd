#include "run/judge/Sanitize.h"

#include "run/judge/Simulated.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::run {
namespace {

using plan::Outcome;

std::vector<plan::Fault> faultsOf(const Probe &probe) {
  const plan::Profile &profile = *probe.first;
  std::vector<plan::Fault> faults;
  for (auto [kind, fault] : profile.faults) {
    if (kind == Kind::OutOfBounds && profile.tooShort != plan::kNone)
      fault.instruction = profile.overrunAt;
    if (kind == Kind::DoesNotEnd)
      fault.what += "; see --timeout and --dispatch";
    faults.push_back(std::move(fault));
  }
  // After another fault, undefined outputs may only follow from it.
  if (!faults.empty())
    return faults;
  std::set<std::pair<uint32_t, uint32_t>> seen;
  for (const auto &[bytes, cause, isOfOperands] : profile.undefined)
    if (const plan::Resource &resource = probe.plan.resources[bytes.resource];
        seen.emplace(cause.instruction, cause.other).second && cause.instruction != 0)
      faults.emplace_back(cause).what +=
          formatted(", and the result is stored in {}, {}", resource.name,
                    plan::describe(resource, plan::placeOf(resource, 8 * bytes.begin)));
  return faults;
}

} // namespace

Sanitized sanitize(const Pair &pair, const plan::Launch &launch) {
  Result<std::vector<uint32_t>> sizes = findSubgroupSizes(pair);
  if (!sizes)
    return {{.outcome = {Outcome::Kind::Unsupported, sizes.error().message}}};
  Sanitized all{.subgroupSize = sizes->empty() ? launch.subgroupSize : sizes->front()};
  std::set<std::pair<uint32_t, uint32_t>> seen;
  for (uint32_t size : sizes->empty() ? std::vector{launch.subgroupSize} : *sizes) {
    Probe probe{.launch = launch, .budget = kLongestRun, .isWhole = true};
    probe.launch.subgroupSize = size;
    probe = Prober(pair).probe(std::move(probe));
    if (probe.failure)
      return {{.outcome = *probe.failure}};
    for (plan::Fault &fault : faultsOf(probe)) {
      for (uint32_t *instruction : {&fault.instruction, &fault.other})
        *instruction = pair.programs->originOf(0, *instruction);
      if (!sizes->empty())
        fault.what += formatted(", with subgroups of {}", size);
      if (seen.emplace(fault.instruction, fault.other).second)
        all.faults.push_back(std::move(fault));
    }
    Outcome outcome =
        probe.first->isUnsafe() ? Outcome{Outcome::Kind::Faulted} : std::move(*probe.outcome);
    if (size == all.subgroupSize) {
      all.executed = {std::move(probe.plan), std::move(outcome)};
      all.instructions = probe.first->instructions;
    } else if (all.warnings.empty() && outcome.contents != all.executed.outcome.contents &&
               all.faults.empty()) {
      all.warnings.push_back(formatted(
          "the results with subgroups of {} differ from those with {}; see --subgroup-size", size,
          all.subgroupSize));
    }
  }
  return all;
}

} // namespace spvrt::run
