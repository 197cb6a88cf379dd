#pragma once

#include "check/corpus/Discover.h"

#include <CLI/CLI.hpp>

namespace spvrt::tool {

/// The subjects of a manifest: each file with each permutation of its defines. Its keys are read as
/// the options of those names. `common` are the options that `command` has parsed, which count for
/// more. An error has the form `path:line: error: ...`.
Result<std::vector<corpus::Entry>>
readManifest(const std::string &path, const RoundTripOptions &common, const CLI::App &command);

} // namespace spvrt::tool
