#pragma once

#include "run/Runner.h"

namespace spvrt::run {

/// Runs the fills of one job, and returns a verdict for each of its candidates. `suffix` keeps the
/// pictures of several entry points apart.
Result<std::vector<Verdict>> runTrial(Backend &backend, const plan::Job &job,
                                      const Options &options, std::string suffix);

} // namespace spvrt::run
