#pragma once

#include "run/judge/Pair.h"

namespace spvrt::run {

/// One launch of the original alone.
struct Executed {
  /// With its buffers grown to what the shader needs.
  plan::Plan plan;
  plan::Outcome outcome;
  /// Why the results may be undefined, if a reason was seen.
  std::string doubt;
};

/// Runs the original on a launch, if its instrumented copy finishes that safely. Otherwise the
/// outcome is `Faulted`, and says why. A launch that `isTimed` runs twice, since a driver may
/// compile during the first.
Executed executeSafely(const Pair &pair, const plan::Launch &launch, bool isTimed = false);

} // namespace spvrt::run
