#pragma once

#include "run/plan/Codec.h"
#include "support/Channel.h"

// Requests and outcomes on the runner's connection. Modules and the bytes of resources follow the
// CBOR as messages of their own, because its parser takes nanoseconds for each byte.

namespace spvrt::plan {

/// Sends `request` with the executions as its items. False if the other end is gone.
bool send(const Channel &channel, Request request, std::span<const Execution> executions);
bool send(const Channel &channel, Progress progress);

/// These wait for ever. Nothing if the other end is gone, or has sent something else.
std::optional<Request> receiveRequest(const Channel &channel);
std::optional<Progress> receiveProgress(const Channel &channel);

} // namespace spvrt::plan
