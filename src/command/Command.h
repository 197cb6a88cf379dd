#pragma once

#include "support/Result.h"

#include <vector>

namespace spvrt {

struct CommandOutcome {
  /// Negative if the program crashed, ran out of time or could not be started.
  int status = 0;
  std::string output;
  /// Unless the status is 0, why: what the program printed, or else how it ended.
  std::string messages;
};

/// Runs a program to its end, for at most `seconds` unless that is 0. The first argument is its
/// path, or a name to look for on the PATH.
Result<CommandOutcome> runCommand(const std::vector<std::string> &arguments, std::string_view input,
                                  double seconds);

} // namespace spvrt
