#pragma once

#include "check/checks/Walk.h"

namespace spvrt {

/// Whether a compute, task or mesh shader has changed, and no proof has settled that.
bool wantsSimulation(const Walk &walk);

/// Whether a short search finds a failure, which is then kept in `Walk::simulated`.
bool failsBriefSimulation(Walk &walk);

/// Sets `Walk::simulated`, unless that has been done.
Result<> simulate(Walk &walk);

} // namespace spvrt
