#pragma once

#include "run/judge/Confirm.h"

// Tells rounding from a real difference. The original is run again with noise in its floats, and a
// scalar differs by rounding if that noise moves it about as far.

namespace spvrt::run {

/// What a version writes under noise, if it ends cleanly.
using NoisyRun = std::function<std::optional<plan::Outcome>(bool isCandidate, const plan::Noise &)>;

/// Judges each output by itself. The finding fails, and tells of the worst: as `BitsDiffer` if any
/// scalar differs by more than rounding, and else as `RoundingDiffers`.
Finding judgeOutputs(const Disagreement &found, const NoisyRun &runWithNoise);

} // namespace spvrt::run
