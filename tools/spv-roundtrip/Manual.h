#pragma once

#include <CLI/CLI.hpp>

// What is generated from the definitions of the options, so that it cannot fall behind them.

namespace spvrt::tool {

/// Adds `--generate`, which prints the man page or the completions of a shell, and exits.
void addGenerateOption(CLI::App &app);

} // namespace spvrt::tool
