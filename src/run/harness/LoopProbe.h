#pragma once

#include "run/plan/Plan.h"

namespace spvrt::harness {

/// A run that counts, in the first word of its only resource, the iterations of one loop. A driver
/// that cuts loops short counts fewer than `iterations`.
std::pair<plan::Plan, plan::Program> makeLoopProbe(uint32_t iterations);

} // namespace spvrt::harness
