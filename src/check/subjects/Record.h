#pragma once

#include "spvrt/Check.h"
#include "spvrt/Run.h"

namespace spvrt {

/// Runs a shader on the generated inputs called `fill`, and returns an AmberScript that holds those
/// inputs and expects the outputs that were seen. Errors have no place.
Result<std::string> record(const Input &input, const std::string &fill, const run::Options &options,
                           run::Session &session);

} // namespace spvrt
