#pragma once

#include "spvrt/Core.h"

#include <functional>

namespace spvrt::bench {

/// The part of a job that is measured. It runs once, and gives false if it refuses the module.
using Work = std::function<bool()>;

struct Job {
  std::string_view name;
  /// Does what is not measured, such as making a context, and returns the rest.
  Work (*prepare)(WordSpan words);
};

std::span<const Job> allJobs();

/// Whether upstream's translator gives a module that verifies, and a binary from it. It may crash.
bool upstreamAccepts(WordSpan words);

} // namespace spvrt::bench
