#pragma once

#include "spvrt/Check.h"

#include <CLI/CLI.hpp>

// Groups of options that several commands take. What they fill in must outlive the parser.

namespace spvrt::tool {

/// --target-env and --scalar-block-layout.
void addValidationOptions(CLI::App &parser, InputOptions &options);

/// Those, and -S, -e, --module, -I, -D, --preamble and --compiler.
void addInputOptions(CLI::App &parser, InputOptions &options);

/// The input options for the first of two versions alone, and for the second.
using SideOptions = std::array<std::vector<std::string>, 2>;
void addSideOptions(CLI::App &parser, SideOptions &options);
Result<> applyInputOptions(std::vector<std::string> words, InputOptions &options);

CLI::Option *addMemoryOption(CLI::App &parser, uint64_t &mebibytes);

/// The files that options named and that were read with them, each with its digest.
std::map<std::string, std::string> &filesOfOptions();

/// A line for each library that bears on a verdict.
std::string libraryVersions();

} // namespace spvrt::tool
