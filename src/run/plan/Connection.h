#pragma once

#include "run/plan/Codec.h"
#include "support/Channel.h"

// Requests and outcomes on the runner's connection. Modules and the bytes of resources follow the
// CBOR as messages of their own, because its parser takes nanoseconds for each byte.

namespace spvrt::plan {

/// False if the other end is gone.
bool send(const Channel &channel, uint64_t job, const Plan &plan, const Program &program);
bool send(const Channel &channel, Outcome outcome);

/// Nothing if the other end is gone, or has sent something else.
std::optional<Request> receiveRequest(const Channel &channel);
std::variant<Outcome, Channel::Failure> receiveOutcome(const Channel &channel, double seconds);

} // namespace spvrt::plan
