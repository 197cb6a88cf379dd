#pragma once

#include "spvrt/Check.h"
#include "spvrt/Run.h"

namespace spvrt {

/// Runs a shader on one launch of generated inputs, and returns an AmberScript that holds those
/// inputs and expects the outputs that were seen. Errors have no place.
Result<std::string> record(const Input &input, const run::Options &options, run::Session &session);

} // namespace spvrt
