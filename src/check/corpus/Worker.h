#pragma once

#include "check/checks/Job.h"

// A worker takes the options from its parent, and then jobs one at a time. It answers each with any
// number of steps, and then with the shader's report or an error.

namespace spvrt::corpus {

/// The main function of a worker. It returns when the parent is gone.
void serveJobs();

std::string encodeOptions(const RoundTripOptions &options);
std::string encodeJob(const Job &job);

/// Holds one of the three.
struct Reply {
  std::optional<Step> step;
  std::optional<report::Shader> shader;
  std::optional<Error> error;
};
Reply decodeReply(std::string_view message);

} // namespace spvrt::corpus
