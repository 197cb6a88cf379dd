#pragma once

#include "check/corpus/Corpus.h"
#include "support/Outputs.h"

#include <CLI/CLI.hpp>

// What the commands share that check their shaders in worker processes.

namespace spvrt::tool {

/// --memory-limit. The workers are copies of this program.
void addWorkerOptions(CLI::App &parser, corpus::PoolOptions &pool);
void addJobsOption(CLI::App &parser, corpus::PoolOptions &pool);

/// It is an error if an output would replace one of the shaders, or a file that an option has read.
Result<> spareInputs(const Outputs &outputs, std::span<const corpus::Entry> entries);

/// All that verdicts depend on, other than their shaders, the options' words and the device.
std::map<std::string, std::string> describeEnvironment(const RoundTripOptions &options);

} // namespace spvrt::tool
