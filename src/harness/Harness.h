#pragma once

#include "plan/Inputs.h"
#include "plan/Job.h"
#include "support/Result.h"

// Makes a run out of nothing but a module: resources, inputs, and the stages around it.

namespace spvrt::harness {

/// A valid module to compare with the original.
struct Candidate {
  /// Names the files that are kept, such as `run` or `glsl_run`.
  std::string name;
  WordSpan words;
  /// Set if the module stands for only this entry point of the original, as emitted GLSL does.
  std::string entryPoint;
};

/// A job for each entry point of a valid module, or for those called `entryPoint`. The jobs keep no
/// reference to the arguments. What cannot be run is a job with a refusal, and the only errors are
/// those of usage.
Result<std::vector<plan::Job>> makeJobs(WordSpan original, std::span<const Candidate> candidates,
                                        const std::string &entryPoint, const plan::Inputs &inputs);

/// A run that counts, in the first word of its only resource, the iterations of one loop. A driver
/// that cuts loops short counts fewer than `iterations`.
std::pair<plan::Plan, plan::Program> makeLoopProbe(uint32_t iterations);

} // namespace spvrt::harness
