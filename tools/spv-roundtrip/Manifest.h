#pragma once

#include "check/corpus/Discover.h"

#include <CLI/CLI.hpp>

namespace spvrt::tool {

/// A search that reads manifests. Their subjects are each file with each permutation of its
/// defines, and their keys are read as the options of those names. `common` are the options that
/// `command` has parsed, which count for more. Both must outlive it. An error in a manifest has the
/// form `path:line: error: ...`.
corpus::Search searchOf(const RoundTripOptions &common, const CLI::App &command);

} // namespace spvrt::tool
