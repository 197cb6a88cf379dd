#include "check/corpus/Pool.h"

#include "check/corpus/Worker.h"
#include "check/report/Describe.h"
#include "support/Format.h"
#include "support/Process.h"

#include <algorithm>
#include <chrono>
#include <deque>

#include <poll.h>

namespace spvrt::corpus {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kTick(50);
/// A comparison is many executions, each with its own limit. This only ends a hang between them.
constexpr double kTimeoutsPerComparison = 100;
/// Starting is not the shader's doing, so a short time limit does not apply to it.
constexpr double kLeastStartSeconds = 60;
/// More often than this, it is likely the system, for want of memory.
constexpr int kMostKills = 2;

/// A job that is sent ahead must fit into the channel, or both sides could wait for the other.
constexpr size_t kLargestJobAhead = 16 << 10;

struct Task {
  size_t index = 0;
  Job job;
  bool isSent = false;
  int falseStarts = 0, kills = 0;
};

} // namespace

struct Pool::Slot {
  std::optional<Process> process;
  /// The one under way, and perhaps the next. A worker that has to wait after each short job loses
  /// its place in the processor's caches, and takes a third longer.
  std::deque<Task> tasks;
  /// The jobs that the process has answered.
  uint64_t answered = 0;
  Clock::time_point started;
  bool wasQuick = false;
  /// Where the process names its steps, and the last of those until it is made the `step`.
  std::optional<Mailbox> steps;
  std::string progress;
  std::vector<report::Check> lastChecks;
  /// Nothing until the worker is seen to have begun the job.
  std::optional<Step> step;
  std::optional<Watchdog> watchdog;
};

class Pool::Run {
public:
  Run(Pool &pool, const Work &work) : options(pool.options), work(work), slots(pool.slots) {}

  Result<> run() {
    Clock::time_point lastWatch = Clock::now();
    while (finished < work.count && !(work.shouldStop && work.shouldStop())) {
      std::vector<pollfd> requests;
      for (Slot &slot : slots) {
        while (next < work.count && wantsJob(slot)) {
          slot.tasks.push_back({next, work.makeJob(next)});
          ++next;
        }
        SPVRT_TRY(send(slot));
        requests.push_back(
            {slot.tasks.empty() ? -1 : slot.process->channel().descriptor(), POLLIN, 0});
      }
      if (poll(requests.data(), requests.size(), kTick.count()) < 0)
        continue;
      bool isDue = Clock::now() - lastWatch >= kTick;
      if (isDue)
        lastWatch = Clock::now();
      for (size_t i = 0; i < slots.size(); ++i) {
        if (requests[i].revents != 0)
          SPVRT_TRY(receive(slots[i]));
        else if (isDue && !slots[i].tasks.empty())
          SPVRT_TRY(watch(slots[i]));
      }
    }
    return {};
  }

private:
  /// The last jobs go to whichever worker is free.
  bool wantsJob(const Slot &slot) const {
    return slot.tasks.empty() ||
           (slot.tasks.size() == 1 && slot.wasQuick && work.count - next >= slots.size());
  }

  double timeout(const Slot &slot) const {
    const Job &job = slot.tasks.front().job;
    return (job.options ? *job.options : options.checks).run.timeoutSeconds;
  }

  /// Gives the worker the jobs that it lacks, and starts the clock of one that is new.
  Result<> send(Slot &slot) {
    if (slot.tasks.empty())
      return {};
    if (!slot.process) {
      Result<Mailbox> steps = Mailbox::create();
      Result<Process> process =
          steps ? Process::start(options.program, options.arguments) : steps.error();
      if (!process)
        return process.error();
      slot.process.emplace(std::move(*process));
      slot.process->channel().send(
          encodeSetup(options.checks, slot.steps.emplace(std::move(*steps))));
      slot.answered = 0;
      slot.progress.clear();
    }
    if (!slot.watchdog) {
      slot.step.reset();
      slot.started = Clock::now();
      slot.watchdog.emplace(*slot.process,
                            Limits{std::max(timeout(slot), kLeastStartSeconds), UINT64_MAX});
    }
    for (Task &task : slot.tasks) {
      std::string message = task.isSent ? "" : encodeJob(task.job);
      if (task.isSent || (&task != &slot.tasks.front() && message.size() > kLargestJobAhead))
        continue;
      slot.process->channel().send(message); // A dead worker shows when it is read.
      task.isSent = true;
    }
    return {};
  }

  Result<> receive(Slot &slot) {
    std::optional<std::string> message = slot.process->channel().receive();
    if (!message) {
      Verdict ending = Watchdog::verdictOnEnding(*slot.process);
      followSteps(slot);
      return abandon(slot, ending);
    }
    Result<report::Shader> shader = decodeReply(*message, slot.lastChecks);
    if (!shader)
      return shader.error();
    ++slot.answered;
    slot.wasQuick = Clock::now() - slot.started < kTick;
    finish(slot, std::move(*shader));
    return {};
  }

  /// The time of a step counts from when it is seen here.
  void followSteps(Slot &slot) {
    if (std::optional<std::string> posted = slot.steps->take())
      slot.progress = std::move(*posted);
    Result<Progress> progress = decodeProgress(slot.progress);
    if (!progress || progress->jobsBefore != slot.answered)
      return;
    slot.progress.clear();
    if (work.onStep)
      work.onStep(progress->step);
    if (slot.step && progress->step.launches > slot.step->launches &&
        progress->step.check == slot.step->check && progress->step.activity == slot.step->activity)
      return;
    slot.step = std::move(progress->step);
    bool isLong =
        slot.step->phase == Step::Phase::Running || slot.step->phase == Step::Phase::Saving;
    slot.watchdog.emplace(
        *slot.process,
        Limits{timeout(slot) * (isLong ? kTimeoutsPerComparison : 1), options.memoryLimitMiB});
  }

  void finish(Slot &slot, report::Shader shader) {
    size_t index = slot.tasks.front().index;
    slot.tasks.pop_front();
    slot.watchdog.reset();
    ++finished;
    work.onDone(index, std::move(shader));
  }

  Result<> watch(Slot &slot) {
    followSteps(slot);
    std::optional<Verdict> ending = slot.watchdog->check();
    // A worker that has answered meanwhile spent that time or memory on its next job.
    return ending && !slot.process->channel().isReadyWithin(0) ? abandon(slot, *ending)
                                                               : Result<>();
  }

  /// Settles the check under way, and leaves the others to a new worker.
  Result<> abandon(Slot &slot, Verdict ending) {
    slot.process.reset();
    slot.watchdog.reset();
    for (Task &each : slot.tasks)
      each.isSent = false;
    Task &task = slot.tasks.front();
    Job &job = task.job;
    if (ending.kind == Kind::Killed && ++task.kills <= kMostKills)
      return {};
    if (!slot.step && job.settled.empty() && ++task.falseStarts > 2)
      return Error{ErrorKind::System,
                   formatted("error: a worker process {} before it began", ending.reason)};
    if (!slot.step && job.settled.empty())
      return {};

    Step step = slot.step.value_or(Step{"input", "the worker process"});
    if (step.phase == Step::Phase::Saving &&
        (job.details != Details::Never || !job.keep.empty() || job.lines != Lines::Never)) {
      job.lines = Lines::Never;
      job.details = Details::Never;
      job.keep.clear();
      return {};
    }
    if (step.phase == Step::Phase::Refuting) {
      job.solver = Job::Solver::Proofs;
      return {};
    }
    if (std::ranges::count(job.settled, step.check, &report::Check::name) > 0) {
      finish(slot, {.path = job.path, .checks = job.settled});
      return {};
    }
    ending.reason = formatted("{} {}", step.activity, ending.reason);
    bool isTransient = ending.kind == Kind::TimedOut || ending.kind == Kind::Killed;
    if (step.phase == Step::Phase::Proving)
      ending = Verdict::skipped(Kind::NotProved, ending.reason);
    else if (step.failureKind != Kind::None)
      ending = Verdict::fail(step.failureKind,
                             formatted("{}; on the original, {}", step.failure, ending.reason));
    job.settled.push_back(report::describe(step.check, ending));
    job.settled.back().isTransient = isTransient;
    return {};
  }

  const PoolOptions &options;
  const Work &work;
  std::vector<Slot> &slots;
  size_t next = 0;
  size_t finished = 0;
};

Pool::Pool(const PoolOptions &options) : options(options), slots(options.workers) {}

Pool::~Pool() = default;

Result<> Pool::run(const Work &work) {
  Result<> done = Run(*this, work).run();
  for (Slot &slot : slots)
    if (!std::exchange(slot.tasks, {}).empty()) {
      slot.process.reset();
      slot.watchdog.reset();
    }
  return done;
}

} // namespace spvrt::corpus
