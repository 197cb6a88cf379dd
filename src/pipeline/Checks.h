#pragma once

#include "pipeline/RoundTrip.h"

namespace spvrt {

inline report::Check toCheck(const run::Verdict &verdict) {
  return {"", verdict.status, verdict.reason, run::summary(verdict), run::toJson(verdict)};
}

/// The passes must end before the limit on their step does, or their process would outlive it.
inline Transforms timedTransforms(const RoundTripOptions &options) {
  Transforms transforms = options.transforms;
  transforms.passOptions.timeout = options.run.timeoutSeconds * 0.8;
  return transforms;
}

/// Why `structure` is skipped after any transform.
constexpr const char *kChangedOnPurpose = "--passes and --via scf change the program on purpose";

} // namespace spvrt
