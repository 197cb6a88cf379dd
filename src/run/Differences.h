#pragma once

#include "plan/Compare.h"
#include "run/Verdict.h"

namespace spvrt::run {

Difference describe(const plan::Plan &plan, const plan::Mismatch &mismatch, uint64_t seed);

/// All of a difference, on one line.
std::string explain(const Difference &difference);

} // namespace spvrt::run
