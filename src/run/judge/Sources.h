#pragma once

#include "run/plan/Job.h"

namespace spvrt::run {

/// Copies the modules and inputs, and finds out which candidates are the same program as the
/// original. That needs SPIRV-Tools, so the runner does not call it.
plan::Sources makeSources(WordSpan original, std::span<const Candidate> candidates,
                          const Options &options);

} // namespace spvrt::run
