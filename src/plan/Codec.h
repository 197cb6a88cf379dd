#pragma once

#include "plan/Plan.h"
#include "support/Result.h"

// Plans as CBOR, for bundles and for the runner's connection. Keys are the members' names, and
// absent keys take the members' defaults, so members may be added but not renamed.

namespace spvrt::plan {

/// What the runner is asked to execute.
struct Request {
  /// Nothing that one job did on the device is kept for the next.
  uint64_t job = 0;
  Plan plan;
  Program program;
};

/// The runner's first message.
struct Greeting {
  /// Why no device was chosen.
  std::string error;
  std::vector<DeviceInfo> devices;
};

/// For Request, Outcome, Greeting, Pipeline and Plan.
template <typename T>
std::string encode(const T &value);

/// Takes any bytes. A plan that comes from outside must then pass `check`.
template <typename T>
Result<T> decode(std::string_view bytes);

} // namespace spvrt::plan
