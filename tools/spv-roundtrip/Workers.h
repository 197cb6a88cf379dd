#pragma once

#include "check/corpus/Corpus.h"
#include "support/Outputs.h"

#include <CLI/CLI.hpp>

// What the commands share that check their shaders in worker processes.

namespace spvrt::tool {

/// --memory-limit. The workers are copies of this program.
void addWorkerOptions(CLI::App &parser, corpus::PoolOptions &pool);
void addJobsOption(CLI::App &parser, corpus::PoolOptions &pool);

/// From now on the signals that ask a program to end only set `stopSignal`, which is 0 until then.
void catchStopSignals();
int stopSignal();

/// The subjects that a command's inputs stand for or, with `against`, the pairs of its one input
/// and that. `excluded` are folders to leave out. Where there are several, an override in `options`
/// need not fit each.
Result<corpus::Entries> findSubjects(std::span<const std::string> inputs,
                                     const std::string &against, std::vector<std::string> excluded,
                                     RoundTripOptions &options, const CLI::App &command);

/// It is an error if an output would replace one of the shaders, or a file that an option has read.
Result<> spareInputs(const Outputs &outputs, const corpus::Entries &entries);

/// All that verdicts depend on, other than their shaders, the options' words and the device.
std::map<std::string, std::string> describeEnvironment(const RoundTripOptions &options);

} // namespace spvrt::tool
