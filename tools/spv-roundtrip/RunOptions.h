#pragma once

#include "spvrt/Run.h"

#include <CLI/CLI.hpp>

namespace spvrt::tool {

/// --seed, --timeout, --device and the overrides of a run, but neither -e nor --keep.
void addRunOptions(CLI::App &parser, run::Options &options);

/// For a command that makes one launch, and compares nothing.
void removeComparisonOptions(CLI::App &parser);

void addRequireOption(CLI::App &parser, std::vector<std::string> &required);

} // namespace spvrt::tool
