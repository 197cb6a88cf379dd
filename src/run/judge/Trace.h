#pragma once

#include "run/judge/Confirm.h"

namespace spvrt::run {

/// What the original and the candidate did on a launch: their blocks, any fault and, for a
/// `finding` with a difference, their stores to that word. Empty unless the policy asks for traces.
/// It runs only instrumented copies, and changes no verdict.
std::array<Trace, 2> traceLaunch(const Pair &pair, const Probe &probe,
                                 const Finding *finding = nullptr);

} // namespace spvrt::run
