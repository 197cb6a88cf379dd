#pragma once

#include "run/plan/Job.h"

// Makes runs out of nothing but modules: resources, inputs, and the stages around them.

#include <set>

namespace spvrt::search {

/// A job for each entry point of a valid original that the sources name. What cannot be run is a
/// job with a refusal, and the only errors are those of usage.
Result<plan::Workload> makeWorkload(plan::Sources sources);

/// Each as its option and its name, such as `--set p.rows`.
std::set<std::string> overridesOf(const run::Inputs &inputs);

} // namespace spvrt::search
