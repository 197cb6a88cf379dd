#pragma once

#include "run/plan/Plan.h"
#include "spvrt/Core.h"

namespace spvrt::plan {

/// Whether a plan from outside holds together: each index names something, each size fits its
/// bytes, and each enumerant exists. Code that executes or compares plans relies on that.
Result<> check(const Plan &plan);

/// Whether `program` has each module that the plan's pipelines name.
Result<> check(const Plan &plan, const Program &program);

/// Parts of that check. Each gives null, or the rest of a sentence about its argument.
const char *findFault(const Scene &scene);
const char *findRayFault(const Pipeline &pipeline);

} // namespace spvrt::plan
