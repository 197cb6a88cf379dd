#include "support/Watchdog.h"

#include "support/Format.h"

#include <cmath>
#include <csignal>
#include <fstream>

#include <unistd.h>

namespace spvrt {

std::optional<Verdict> Watchdog::check() {
  if (deadline.hasPassed())
    return Verdict::inconclusive(
        Kind::TimedOut, formatted("timed out after {:g} s (--timeout)", deadline.seconds()));
  uint64_t pages = 0;
  std::ifstream(formatted("/proc/{}/statm", pid)) >> pages >> pages;
  if (pages * sysconf(_SC_PAGESIZE) >> 20 > memoryMiB)
    return Verdict::inconclusive(Kind::OutOfMemory,
                                 formatted("needed more than {} MiB (--memory-limit)", memoryMiB));
  return std::nullopt;
}

Verdict Watchdog::verdictOnEnding(Process &process) {
  std::string ending = process.stop(), output = process.lastOutput();
  if (process.wasKilled())
    return Verdict::inconclusive(Kind::Killed, "was killed from outside, with " + ending);
  return Verdict::fail(
      Kind::Crashed, formatted("crashed with {}{}{}", ending, output.empty() ? "" : "\n", output));
}

Result<std::variant<int, Verdict>> isolate(const Limits &limits,
                                           const std::function<int(const Announce &)> &work) {
  using Ending = std::variant<int, Verdict>;
  Result<Process> child = Process::fork([&](const Channel &parent) {
    return work([&](std::string_view step, bool isTimed) {
      parent.send(formatted("{:d}{}", isTimed, step));
    });
  });
  if (!child)
    return child.error();
  std::string step = "starting";
  auto during = [&](Verdict verdict) {
    verdict.reason = formatted("{} {}", step, verdict.reason);
    return Ending(std::move(verdict));
  };
  for (Watchdog watchdog(*child, {HUGE_VAL, limits.memoryMiB});;) {
    if (!child->channel().isReadyWithin(0.05)) {
      if (std::optional<Verdict> verdict = watchdog.check())
        return during(*verdict);
    } else if (std::optional<std::string> message = child->channel().receive()) {
      step = message->substr(1);
      watchdog = {*child,
                  {message->front() == '1' ? limits.timeoutSeconds : HUGE_VAL, limits.memoryMiB}};
    } else {
      Verdict verdict = Watchdog::verdictOnEnding(*child);
      if (child->status() == -SIGPIPE) // Whoever read the output has had enough.
        return Ending(128 + SIGPIPE);
      return child->status() >= 0 ? Ending(child->status()) : during(verdict);
    }
  }
}

} // namespace spvrt
