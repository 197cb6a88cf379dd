#include "check/corpus/Pool.h"

#include "check/corpus/Worker.h"
#include "check/report/Describe.h"
#include "support/Format.h"
#include "support/Process.h"

#include <algorithm>
#include <chrono>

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

} // namespace

struct Pool::Slot {
  std::optional<Process> process;
  /// The number of the job under way.
  std::optional<size_t> index;
  Job job;
  /// Nothing until the worker has begun the job.
  std::optional<Step> step;
  std::optional<Watchdog> watchdog;
  int falseStarts = 0, kills = 0;
};

class Pool::Run {
public:
  Run(Pool &pool, const Work &work) : options(pool.options), work(work), slots(pool.slots) {}

  Result<> run() {
    Clock::time_point lastWatch = Clock::now();
    while (finished < work.count && !(work.shouldStop && work.shouldStop())) {
      std::vector<pollfd> requests;
      for (Slot &slot : slots) {
        if (!slot.index && next < work.count) {
          slot.index = next++;
          slot.job = work.makeJob(*slot.index);
          slot.falseStarts = slot.kills = 0;
          SPVRT_TRY(send(slot));
        }
        requests.push_back({slot.index ? slot.process->channel().descriptor() : -1, POLLIN, 0});
      }
      if (poll(requests.data(), requests.size(), kTick.count()) < 0)
        continue;
      bool isDue = Clock::now() - lastWatch >= kTick;
      if (isDue)
        lastWatch = Clock::now();
      for (size_t i = 0; i < slots.size(); ++i) {
        if (requests[i].revents != 0)
          SPVRT_TRY(receive(slots[i]));
        else if (isDue && slots[i].index)
          SPVRT_TRY(watch(slots[i]));
      }
    }
    return {};
  }

private:
  double timeout(const Slot &slot) const {
    return (slot.job.options ? *slot.job.options : options.checks).run.timeoutSeconds;
  }

  Result<> send(Slot &slot) {
    if (!slot.process) {
      Result<Process> process = Process::start(options.program, options.arguments, true);
      if (!process)
        return process.error();
      slot.process.emplace(std::move(*process));
      slot.process->channel().send(encodeOptions(options.checks));
    }
    slot.step.reset();
    slot.watchdog.emplace(*slot.process,
                          Limits{std::max(timeout(slot), kLeastStartSeconds), UINT64_MAX});
    slot.process->channel().send(encodeJob(slot.job)); // A dead worker shows when it is read.
    return {};
  }

  Result<> receive(Slot &slot) {
    std::optional<std::string> message = slot.process->channel().receive();
    if (!message) {
      Verdict ending = Watchdog::verdictOnEnding(*slot.process);
      followSteps(slot);
      return abandon(slot, ending);
    }
    slot.process->sideChannel().discard();
    Result<report::Shader> shader = decodeReply(*message);
    if (!shader)
      return shader.error();
    finish(slot, std::move(*shader));
    return {};
  }

  /// Catches up with the worker. The time of a step counts from when it is seen here.
  void followSteps(Slot &slot) {
    const Channel &steps = slot.process->sideChannel();
    std::string latest;
    for (std::optional<std::string> next; steps.isReadyWithin(0) && (next = steps.receive());)
      latest = std::move(*next);
    Result<Step> step = decodeStep(latest);
    if (!step)
      return;
    bool isLong = step->phase != Step::Phase::Translating;
    slot.step = std::move(*step);
    slot.watchdog.emplace(
        *slot.process,
        Limits{timeout(slot) * (isLong ? kTimeoutsPerComparison : 1), options.memoryLimitMiB});
  }

  void finish(Slot &slot, report::Shader shader) {
    ++finished;
    work.onDone(*std::exchange(slot.index, std::nullopt), std::move(shader));
  }

  Result<> watch(Slot &slot) {
    followSteps(slot);
    std::optional<Verdict> ending = slot.watchdog->check();
    return ending ? abandon(slot, *ending) : Result<>();
  }

  /// Settles the check under way, and has a new worker make the others.
  Result<> abandon(Slot &slot, Verdict ending) {
    slot.process.reset();
    if (ending.kind == Kind::Killed && ++slot.kills <= kMostKills)
      return send(slot);
    if (!slot.step && slot.job.settled.empty() && ++slot.falseStarts > 2)
      return Error{ErrorKind::System,
                   formatted("error: a worker process {} before it began", ending.reason)};
    if (!slot.step && slot.job.settled.empty())
      return send(slot);

    std::vector<report::Check> &settled = slot.job.settled;
    Step step = slot.step.value_or(Step{"input", "the worker process"});
    if (step.phase == Step::Phase::Saving &&
        (slot.job.details != Details::Never || !slot.job.keep.empty() ||
         slot.job.lines != Lines::Never)) {
      slot.job.lines = Lines::Never;
      slot.job.details = Details::Never;
      slot.job.keep.clear();
      return send(slot);
    }
    if (std::ranges::count(settled, step.check, &report::Check::name) > 0) {
      finish(slot, {.path = slot.job.path, .checks = settled});
      return {};
    }
    ending.reason = formatted("{} {}", step.activity, ending.reason);
    bool isTransient = ending.kind == Kind::TimedOut || ending.kind == Kind::Killed;
    if (step.failureKind != Kind::None)
      ending = Verdict::fail(step.failureKind,
                             formatted("{}; on the original, {}", step.failure, ending.reason));
    settled.push_back(report::describe(step.check, ending));
    settled.back().isTransient = isTransient;
    return send(slot);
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
    if (std::exchange(slot.index, std::nullopt))
      slot.process.reset();
  return done;
}

} // namespace spvrt::corpus
