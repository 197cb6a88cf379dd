#pragma once

#include "run/judge/Execute.h"

namespace spvrt::run {

struct Sanitized {
  /// The outcome is `Faulted` if a fault has ended the launch.
  Executed executed;
  /// That of the outcome, or 0 if the shader cannot tell.
  uint32_t subgroupSize = 0;
  /// As in `plan::Profile`.
  uint64_t instructions = 0;
  /// Their instructions are those of the user's module.
  std::vector<plan::Fault> faults;
  std::vector<std::string> warnings;
};

/// Simulates the original on a launch, with each size of subgroup. The pair's policy must be the
/// simulator's.
Sanitized sanitize(const Pair &pair, const plan::Launch &launch);

} // namespace spvrt::run
