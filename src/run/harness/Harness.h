#pragma once

#include "run/plan/Job.h"
#include "spvrt/Core.h"
#include "spvrt/Run.h"

// Makes a run out of nothing but a module: resources, inputs, and the stages around it.

namespace spvrt::harness {

using run::Candidate;

/// A job for each entry point of a valid module, or for those called `entryPoint`. The jobs keep no
/// reference to the arguments. What cannot be run is a job with a refusal, and the only errors are
/// those of usage.
Result<std::vector<plan::Job>> makeJobs(WordSpan original, std::span<const Candidate> candidates,
                                        const std::string &entryPoint, const run::Inputs &inputs);

/// A run that counts, in the first word of its only resource, the iterations of one loop. A driver
/// that cuts loops short counts fewer than `iterations`.
std::pair<plan::Plan, plan::Program> makeLoopProbe(uint32_t iterations);

} // namespace spvrt::harness
