#pragma once

#include "run/plan/Plan.h"
#include "spvrt/Core.h"

namespace spvrt::plan {

/// Whether a plan from outside holds together: each index names something, each size fits its
/// bytes, and each enumerant exists. Code that executes or compares plans relies on that.
Result<> check(const Plan &plan);

/// Whether `program` has each module that the plan's pipelines name.
Result<> check(const Plan &plan, const Program &program);

} // namespace spvrt::plan
