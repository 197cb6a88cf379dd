#pragma once

#include "spvrt/Core.h"

namespace spvrt {

/// Runs a user's program as a shell would: with this process's streams, environment and terminal.
/// Returns its exit status, or 128 and the signal that ended it. This process outlives the signals
/// that ask it to end, and passes them on.
///
/// It also waits for the processes that the program leaves behind, until such a signal comes.
/// `onStragglers` is called once if they take long. There must be no other thread, and no other
/// child.
Result<int> runInForeground(const std::vector<std::string> &arguments,
                            const std::function<void()> &onStragglers);

} // namespace spvrt
