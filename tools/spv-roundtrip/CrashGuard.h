#pragma once

#include "support/Activity.h"

#include <string>

namespace spvrt::tool {

/// From now on a crash of this process prints `path: error: ACTIVITY crashed` and exits as a failed
/// check. The result names the activity. For commands that have no worker to lose instead.
OnActivity guardAgainstCrashes(const std::string &path);

} // namespace spvrt::tool
