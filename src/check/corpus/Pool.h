#pragma once

#include "check/checks/Job.h"
#include "support/Watchdog.h"

namespace spvrt::corpus {

struct PoolOptions {
  /// A program that calls `serveJobs`.
  std::filesystem::path program;
  std::vector<std::string> arguments;
  /// Its time limit is that for each step of a job but those on Vulkan, which the runner limits.
  RoundTripOptions checks;
  size_t workers = 1;
  /// For the resident memory of each worker.
  uint64_t memoryLimitMiB = Limits().memoryMiB;
};

/// Where a pool gets its jobs and leaves their results. Jobs are numbered from 0.
struct Work {
  size_t count = 0;
  std::function<Job(size_t)> makeJob;
  std::function<void(size_t, report::Shader)> onDone;
  /// Asked several times a second. The jobs under way are dropped when it says so.
  std::function<bool()> shouldStop;
  /// Told of the steps that last for a while. Optional.
  OnStep onStep;
};

/// Does jobs in worker processes, which are reused for as long as it lives. A worker that crashes,
/// hangs or outgrows its memory is replaced, and that becomes the verdict of the one check that it
/// was making. One that is killed from outside does its job again.
class Pool {
public:
  explicit Pool(const PoolOptions &options);
  ~Pool();

  Result<> run(const Work &work);

private:
  struct Slot;
  class Run;

  const PoolOptions &options;
  std::vector<Slot> slots;
};

} // namespace spvrt::corpus
