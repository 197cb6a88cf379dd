#pragma once

#include "run/Runner.h"

namespace spvrt::run {

/// Runs the jobs of one shader, and returns a verdict for each of `candidates` versions. Where a
/// version has several entry points, the worst verdict stands. Of the options it heeds only `keep`
/// and `toleranceUlps`, and it fails only if a picture cannot be saved.
Result<std::vector<Verdict>> judge(Backend &backend, std::span<const plan::Job> jobs,
                                   size_t candidates, const Options &options);

} // namespace spvrt::run
