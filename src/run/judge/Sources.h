#pragma once

#include "run/plan/Job.h"

namespace spvrt::run {

/// `SameProgram` if `diff` finds no difference between the modules, and else `otherwise`. This
/// needs SPIRV-Tools, so the runner does not call it.
Likeness findLikeness(WordSpan original, WordSpan candidate, Likeness otherwise);

/// Copies the modules and inputs, and finds the likeness of each candidate.
plan::Sources makeSources(WordSpan original, std::span<const Candidate> candidates,
                          const Options &options);

} // namespace spvrt::run
