#pragma once

#include "spvrt/Check.h"

#include <CLI/CLI.hpp>

// Groups of options that several commands take. What they fill in must outlive the parser.

namespace spvrt::tool {

/// --target-env and --scalar-block-layout.
void addValidationOptions(CLI::App &parser, InputOptions &options);

/// Those, and -S, -e, -I and -D.
void addInputOptions(CLI::App &parser, InputOptions &options);

} // namespace spvrt::tool
