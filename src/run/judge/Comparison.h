#pragma once

#include "run/judge/Judge.h"

namespace spvrt::run {

/// Runs the launches of one job, and returns a verdict for each of its candidates. `suffix` keeps
/// the pictures of several entry points apart.
Result<std::vector<Verdict>> compareVersions(const plan::Job &job, const Policy &policy,
                                             std::string suffix);

} // namespace spvrt::run
