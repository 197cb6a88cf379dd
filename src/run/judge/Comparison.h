#pragma once

#include "run/judge/Pair.h"

namespace spvrt::run {

/// Tries launches until one shows a difference or the budget is spent. Pictures are saved under the
/// name `stem`.
Result<Verdict> compareVersions(Pair pair, const std::string &stem);

} // namespace spvrt::run
