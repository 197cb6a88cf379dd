#pragma once

#include "run/plan/Job.h"
#include "spvrt/Core.h"

// Plans in the encoding of support/Codec.h, for bundles and for the runner's connection.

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

/// For Request, Outcome, Greeting, Pipeline, Plan and Sources.
template <typename T>
std::string encode(const T &value);

/// Takes any bytes. A plan that comes from outside must then pass `check`.
template <typename T>
Result<T> decode(std::string_view bytes);

} // namespace spvrt::plan
