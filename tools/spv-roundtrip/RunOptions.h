#pragma once

#include "run/plan/OptionTable.h"

#include <CLI/CLI.hpp>

namespace spvrt::tool {

/// The options of spvrt/RunOptions.def that are of these scopes.
void addRunOptions(CLI::App &parser, run::Options &options,
                   std::initializer_list<run::Scope> scopes = {
                       run::Scope::Inputs, run::Scope::Launch, run::Scope::Comparison,
                       run::Scope::Device});

/// For a command that makes one launch, and compares nothing.
void addLaunchOptions(CLI::App &parser, run::Options &options);

/// For a command that has a time limit, and runs nothing.
CLI::Option *addTimeoutOption(CLI::App &parser, double &seconds);

void addRequireOption(CLI::App &parser, std::vector<std::string> &required);

} // namespace spvrt::tool
