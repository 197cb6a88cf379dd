#pragma once

#include "run/judge/Confirm.h"

// Comparing two versions on the simulator alone.

namespace spvrt::run {

/// The most work that one launch may take. It follows the time limit, and no clock.
uint64_t mostWorkOf(const Policy &policy);
/// So much work counts as one loop iteration of one invocation on a device.
constexpr uint64_t kWorkPerIteration = 16;

/// The sizes of subgroups to try: none if neither version can tell them apart, or the user has
/// chosen one. The error names what the simulator lacks.
Result<std::vector<uint32_t>> findSubgroupSizes(const Pair &pair);

/// Gives `after` the bytes of `before` wherever the original's output is undefined.
void excuseUndefined(const plan::Profile &first, const plan::Outcome &before, plan::Outcome &after);

/// The same wherever either version's is, on a launch on which the second has no fault.
void excuseUndefined(const Probe &probe, const plan::Outcome &before, plan::Outcome &after);

/// An output that only the second version leaves undefined becomes its fault, unless the original
/// has a NaN there, which Vulkan leaves as open.
void findUndefinedOutputs(const plan::Plan &plan, const plan::Profile &first,
                          const plan::Outcome &before, plan::Profile &second, plan::Outcome &after);

/// Whether the second version writes something else on a clean launch, if its atomics take effect
/// late.
bool differsIfDelayed(const Pair &pair, const Probe &probe, const plan::Outcome &before);

/// Tells whether the order of invocations or rounding explains a difference on a clean launch.
Finding confirmBySimulation(const Pair &pair, const Probe &probe);

} // namespace spvrt::run
