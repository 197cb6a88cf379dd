#pragma once

#include "support/Process.h"

namespace spvrt {

inline Result<CommandOutcome> runCommand(const std::vector<std::string> &arguments,
                                         std::string_view input, double seconds) {
  return Process::run(arguments, input, seconds);
}

} // namespace spvrt
