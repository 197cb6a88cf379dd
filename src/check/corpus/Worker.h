#pragma once

#include "check/checks/Job.h"

// A worker takes the options from its parent, and then jobs one at a time. It answers each with the
// shader's report or an error. On the side channel it names each step before it takes it.

namespace spvrt::corpus {

/// The main function of a worker. It returns when the parent is gone.
void serveJobs();

std::string encodeOptions(const RoundTripOptions &options);
std::string encodeJob(const Job &job);

Result<Step> decodeStep(std::string_view message);
Result<report::Shader> decodeReply(std::string_view message);

} // namespace spvrt::corpus
