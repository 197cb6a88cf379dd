#pragma once

#include "run/judge/Decide.h"
#include "run/judge/Pair.h"

namespace spvrt::run {

/// What the launches of one harness have shown.
struct Findings {
  std::deque<LaunchResult> results;
  std::vector<std::string> notes;
  Result<std::vector<std::string>> pictures = std::vector<std::string>();
  /// No further launch can change the verdict.
  bool isOver = false;
};

/// Tries the fills and then, as far as the versions need it, searches for a difference. With
/// `isBrief`, code that was seldom reached, large bounds and large grids get no launches of their
/// own. Pictures are named after `stem`.
Findings search(const Pair &pair, const Question &question, uint32_t launches, bool isBrief,
                const std::string &stem);

} // namespace spvrt::run
