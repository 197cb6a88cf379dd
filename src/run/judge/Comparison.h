#pragma once

#include "run/judge/Pair.h"

namespace spvrt::run {

/// Chooses launches until one shows a difference or the budget is spent, and decides on their
/// results. Pictures are saved under the name `stem`.
Result<Verdict> compareVersions(const Pair &pair, const std::string &stem);

} // namespace spvrt::run
