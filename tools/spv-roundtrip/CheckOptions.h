#pragma once

#include "check/corpus/Pool.h"

#include <CLI/CLI.hpp>

// What the round trip shares with `reduce`.

namespace spvrt::tool {

/// All options that bear on the round trip's verdicts.
void addRoundTripOptions(CLI::App &app, corpus::PoolOptions &pool);

/// It is an error if an option about passes was given, and no passes.
Result<> checkTransformOptions(const CLI::App &app);

} // namespace spvrt::tool
