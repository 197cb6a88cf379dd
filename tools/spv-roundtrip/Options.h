#pragma once

#include "input/Input.h"

#include <CLI/CLI.hpp>

// Groups of options that several commands take. What they fill in must outlive the parser.

namespace spvrt::tool {

/// --target-env, -S, -e, -I, -D and --scalar-block-layout.
void addInputOptions(CLI::App &parser, InputOptions &options);

} // namespace spvrt::tool
