#pragma once

#include "check/checks/Job.h"

// A worker takes the options from its parent, and then does jobs in order. It answers each with the
// shader's report or an error. On the side channel it names each step before it takes it.

namespace spvrt::corpus {

/// The main function of a worker. It returns when the parent is gone.
void serveJobs();

std::string encodeOptions(const RoundTripOptions &options);
std::string encodeJob(const Job &job);

/// A step of the job that follows so many others of the same worker.
struct Progress {
  uint64_t jobsBefore = 0;
  Step step;
};
Result<Progress> decodeProgress(std::string_view message);
Result<report::Shader> decodeReply(std::string_view message);

} // namespace spvrt::corpus
