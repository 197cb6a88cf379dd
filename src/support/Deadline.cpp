#include "support/Deadline.h"

#include <ctime>

namespace spvrt {
namespace {

/// A process that computes for less than `kLeastWork` in `kIdleSeconds` is waiting for something.
constexpr double kLeastWork = 0.02, kIdleSeconds = 2;

double secondsOn(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

} // namespace

Deadline::Deadline(int pid, double seconds)
    : pid(pid), limit(seconds), first(read()), active(first) {}

Deadline::Reading Deadline::read() const {
  clockid_t clock{};
  return {secondsOn(CLOCK_MONOTONIC), clock_getcpuclockid(pid, &clock) == 0 ? secondsOn(clock) : 0};
}

bool Deadline::hasPassed() {
  Reading now = read();
  if (now.cpu - active.cpu >= kLeastWork)
    active = now;
  return now.wall - first.wall > limit &&
         (now.cpu - first.cpu > limit || now.wall - active.wall > kIdleSeconds);
}

} // namespace spvrt
