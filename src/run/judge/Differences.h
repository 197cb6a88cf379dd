#pragma once

#include "run/judge/Judge.h"
#include "run/plan/Compare.h"

namespace spvrt::run {

Difference describe(const plan::Plan &plan, const plan::Mismatch &mismatch, uint64_t seed);

/// All of a difference, on one line.
std::string explain(const Difference &difference);

/// A failure, unless the policy lets the two outcomes differ as they do.
Verdict judgeDifference(const plan::Plan &plan, const plan::Outcome &before,
                        const plan::Outcome &after, plan::Mismatch mismatch, uint64_t seed,
                        const Policy &policy);

} // namespace spvrt::run
