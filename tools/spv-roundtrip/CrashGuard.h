#pragma once

#include "check/checks/Job.h"

#include <string>

namespace spvrt::tool {

/// From now on a crash of this process prints `path: error: ACTIVITY crashed` and exits as a failed
/// check. The result names the activity. For commands that have no worker to lose instead.
OnActivity guardAgainstCrashes(const std::string &path);

/// The same guard, for a walk over the checks.
OnStep guardSteps(const std::string &path);

/// `loadInput` under that guard, which stays in `options.onActivity`.
Result<Input> loadGuarded(const std::string &path, InputOptions &options);

} // namespace spvrt::tool
