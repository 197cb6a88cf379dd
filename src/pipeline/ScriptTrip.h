#pragma once

#include "pipeline/RoundTrip.h"

namespace spvrt {

/// `roundTrip` for an AmberScript, which calls this.
Result<report::Shader> roundTripScript(const Job &job, const RoundTripOptions &options,
                                       run::Session &session,
                                       const std::function<void(const Step &)> &onStep);

} // namespace spvrt
