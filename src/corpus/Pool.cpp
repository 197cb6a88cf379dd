#include "corpus/Pool.h"

#include "corpus/Worker.h"
#include "report/Formats.h"
#include "support/Process.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <sstream>

#include <poll.h>
#include <unistd.h>

namespace spvrt::corpus {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kTick(50);
/// A comparison is many executions, each with its own limit. This only ends a hang between them.
constexpr double kTimeoutsPerComparison = 100;
/// Starting is not the shader's doing, so a short time limit does not apply to it.
constexpr double kLeastStartSeconds = 60;

uint64_t residentMiB(int pid) {
  uint64_t pages = 0;
  std::ifstream("/proc/" + std::to_string(pid) + "/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE) >> 20;
}

struct Slot {
  std::optional<Process> process;
  /// The number of the job under way.
  std::optional<size_t> index;
  Job job;
  /// Nothing until the worker has begun the job.
  std::optional<Step> step;
  Clock::time_point since;
  int falseStarts = 0;
};

class Pool {
public:
  Pool(const PoolOptions &options, const Work &work)
      : options(options), work(work), slots(std::min(options.workers, work.count)) {}

  Result<> run() {
    Clock::time_point lastWatch = Clock::now();
    while (finished < work.count && !(work.shouldStop && work.shouldStop())) {
      std::vector<pollfd> requests;
      for (Slot &slot : slots) {
        if (!slot.index && next < work.count) {
          slot.index = next++;
          slot.job = work.makeJob(*slot.index);
          slot.falseStarts = 0;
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
  Result<> send(Slot &slot) {
    if (!slot.process) {
      Result<Process> process = Process::start(options.program, options.arguments);
      if (!process)
        return process.error();
      slot.process.emplace(std::move(*process));
    }
    slot.step.reset();
    slot.since = Clock::now();
    slot.process->channel().send(encodeJob(slot.job)); // A dead worker shows when it is read.
    return {};
  }

  Result<> receive(Slot &slot) {
    auto message = slot.process->channel().receive(kLeastStartSeconds);
    if (message.index() != 0) {
      std::string output = slot.process->lastOutput();
      return abandon(slot, Status::Fail,
                     "crashed with " + slot.process->stop() +
                         (output.empty() ? "" : "\n" + output));
    }
    Reply reply = decodeReply(std::get<0>(message));
    if (auto *error = std::get_if<Error>(&reply))
      return *error;
    if (auto *step = std::get_if<Step>(&reply)) {
      slot.step = std::move(*step);
      slot.since = Clock::now();
    } else {
      finish(slot, std::get<report::Shader>(std::move(reply)));
    }
    return {};
  }

  void finish(Slot &slot, report::Shader shader) {
    ++finished;
    work.onDone(*std::exchange(slot.index, std::nullopt), std::move(shader));
  }

  Result<> watch(Slot &slot) {
    double limit = options.timeoutSeconds;
    if (!slot.step)
      limit = std::max(limit, kLeastStartSeconds);
    else if (slot.step->activity == kRunActivity)
      limit *= kTimeoutsPerComparison;
    std::ostringstream what;
    if (std::chrono::duration<double>(Clock::now() - slot.since).count() > limit)
      what << "timed out after " << limit << " s (--timeout)";
    else if (slot.step && residentMiB(slot.process->id()) > options.memoryLimitMiB)
      what << "needed more than " << options.memoryLimitMiB << " MiB (--memory-limit)";
    else
      return {};
    return abandon(slot, Status::Inconclusive, what.str());
  }

  /// Settles the check under way, and has a new worker make the others.
  Result<> abandon(Slot &slot, Status status, const std::string &what) {
    slot.process.reset();
    if (!slot.step && slot.job.settled.empty() && ++slot.falseStarts > 2)
      return Error{ErrorKind::System, "error: a worker process " + what + " before it began"};
    if (!slot.step && slot.job.settled.empty())
      return send(slot);

    std::vector<report::Check> &settled = slot.job.settled;
    Step step = slot.step.value_or(Step{"input", "the worker process"});
    if (step.check == kDetailsStep &&
        (slot.job.details != Details::Never || !slot.job.keep.empty())) {
      slot.job.details = Details::Never;
      slot.job.keep.clear();
      return send(slot);
    }
    if (std::ranges::count(settled, step.check, &report::Check::name) > 0) {
      finish(slot, {.path = report::toUtf8(slot.job.path), .checks = settled});
      return {};
    }
    if (step.failure.empty())
      settled.push_back({step.check, status, step.activity + " " + what});
    else
      settled.push_back({step.check, Status::Fail,
                         step.failure + "; on the original, " + step.activity + " " + what});
    return send(slot);
  }

  const PoolOptions &options;
  const Work &work;
  std::vector<Slot> slots;
  size_t next = 0;
  size_t finished = 0;
};

} // namespace

Result<> runPool(const PoolOptions &options, const Work &work) { return Pool(options, work).run(); }

} // namespace spvrt::corpus
