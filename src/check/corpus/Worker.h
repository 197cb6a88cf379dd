#pragma once

#include "check/checks/Job.h"
#include "support/Mailbox.h"

// A worker takes its setup from its parent, and then does jobs in order. It answers each with the
// shader's report or an error. It posts each step to a mailbox before it takes it.

namespace spvrt::corpus {

/// The main function of a worker. It returns when the parent is gone.
void serveJobs();

std::string encodeSetup(const RoundTripOptions &options, const Mailbox &steps);
std::string encodeJob(const Job &job);

/// A step of the job that follows so many others of the same worker.
struct Progress {
  uint64_t jobsBefore = 0;
  Step step;
};
Result<Progress> decodeProgress(std::string_view message);
/// A reply leaves out the checks that are the same as in the worker's reply before, which are most.
/// `lastChecks` holds those, and is brought up to date.
Result<report::Shader> decodeReply(std::string_view message,
                                   std::vector<report::Check> &lastChecks);

} // namespace spvrt::corpus
