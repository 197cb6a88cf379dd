#pragma once

#include "pipeline/RoundTrip.h"

// A worker takes jobs from its parent one at a time. It answers each with any number of steps, and
// then with the shader's report or an error.

namespace spvrt::corpus {

/// The main function of a worker. It returns when the parent is gone.
void serveJobs(const RoundTripOptions &options);

std::string encodeJob(const Job &job);

using Reply = std::variant<Step, report::Shader, Error>;
Reply decodeReply(std::string_view message);

} // namespace spvrt::corpus
