#pragma once

#include "spvrt/Run.h"
#include "support/Codec.h"

// The options of a run in the encoding of support/Codec.h.

namespace spvrt::run {

SPVRT_FIELDS(Inputs, seed, dispatch, imageSize, specializations, buffers, members, lengths, fill,
             wellScaled, mayNotFit)
SPVRT_FIELDS(Options, entryPoint, inputs, timeoutSeconds, device, toleranceUlps, validationLayer,
             launches, exactNans, pinFloats, minCoverage, absoluteTolerance, relativeTolerance,
             extremeFloats, againstDevice)

} // namespace spvrt::run
