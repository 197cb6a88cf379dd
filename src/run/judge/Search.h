#pragma once

#include "run/judge/Decide.h"
#include "run/judge/Pair.h"

namespace spvrt::run {

/// What the launches of one harness have shown.
struct Findings {
  std::deque<LaunchResult> results;
  std::vector<std::string> notes;
  /// With `Options::keep`, those of the first fill, or of the first launch that was compared.
  std::shared_ptr<const Outputs> outputs;
  /// No further launch can change the verdict.
  bool isOver = false;
};

/// Tries the fills and then, as far as the versions need it, searches for a difference. With
/// `isBrief`, code that was seldom reached, large bounds and large grids get no launches of their
/// own.
Findings search(const Pair &pair, const Question &question, uint32_t launches, bool isBrief);

} // namespace spvrt::run
