#pragma once

#include "spvrt/Verdict.h"
#include "support/Deadline.h"
#include "support/Process.h"

namespace spvrt {

struct Limits {
  /// For one step, such as a call of glslang.
  double timeoutSeconds = 20;
  /// For the resident memory of one process.
  uint64_t memoryMiB = 4096;
};

/// Holds a child process to its limits during one step. Its verdicts' reasons follow the step's
/// name.
class Watchdog {
public:
  Watchdog(const Process &process, Limits limits)
      : pid(process.id()), memoryMiB(limits.memoryMiB), deadline(pid, limits.timeoutSeconds) {}

  /// Why the process is to be stopped, if it is. To be asked several times a second.
  std::optional<Verdict> check();

  /// For a process that has closed its channel unasked. It is stopped.
  static Verdict verdictOnEnding(Process &process);

private:
  int pid;
  uint64_t memoryMiB;
  Deadline deadline;
};

/// Names what a process does next. A step that is not `isTimed` waits for something that has its
/// own time limit, or for the user.
using Announce = std::function<void(std::string_view step, bool isTimed)>;

/// Calls `work` in a copy of this process, under the limits. Returns its exit status, or else why
/// it has none, with the name of its last step.
Result<std::variant<int, Verdict>> isolate(const Limits &limits,
                                           const std::function<int(const Announce &)> &work);

} // namespace spvrt
