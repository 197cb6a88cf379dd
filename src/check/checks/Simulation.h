#pragma once

#include "check/checks/Walk.h"

namespace spvrt {

/// Whether a compute, task or mesh shader has changed, and no proof has settled that.
bool wantsSimulation(const Walk &walk);

/// Sets `Walk::simulated`, unless that has been done.
Result<> simulate(Walk &walk);

} // namespace spvrt
