#include "Workers.h"

#include "support/Format.h"
#include "support/Watchdog.h"

#include <cmath>
#include <list>

#include <poll.h>

namespace spvrt::runner {
namespace {

/// The first byte of a worker's reply. An answer or an error's message follows it.
enum Tag : char { Answer = 'A', Failure = 'F' };

int serve(const Work &work, const Channel &parent) {
  while (std::optional<std::string> request = parent.receive()) {
    Result<std::string> answer = work.replay(std::stoull(*request));
    parent.send(answer ? char{Answer} + *answer : char{Failure} + answer.error().message);
  }
  return 0;
}

/// A process that is replaying a shader.
struct Worker {
  explicit Worker(Process started) : process(std::move(started)) {}

  void start(size_t index) {
    shader = index;
    process.channel().send(std::to_string(index)); // A worker that has died shows in `poll`.
  }

  /// Nothing while it is still at work.
  std::optional<Result<std::string>> poll(const std::string &subject) {
    std::optional<Verdict> ending;
    if (!process.channel().isReadyWithin(0))
      ending = watchdog.check();
    else if (std::optional<std::string> reply = process.channel().receive())
      return reply->front() == Answer
                 ? Result<std::string>(reply->substr(1))
                 : Result<std::string>(Error{ErrorKind::System, reply->substr(1)});
    else
      ending = Watchdog::verdictOnEnding(process);
    if (!ending)
      return std::nullopt;
    return Error{ErrorKind::System, formatted("{}: error: the replay of shader {} {}", subject,
                                              shader + 1, ending->reason)};
  }

  Process process;
  /// Its runner has the time limits.
  Watchdog watchdog{process, {.timeoutSeconds = HUGE_VAL}};
  size_t shader = 0;
};

void waitForAny(const std::list<Worker> &workers) {
  constexpr int kWatchdogMilliseconds = 50;
  std::vector<pollfd> channels;
  for (const Worker &worker : workers)
    channels.push_back({.fd = worker.process.channel().descriptor(), .events = POLLIN});
  poll(channels.data(), channels.size(), kWatchdogMilliseconds);
}

} // namespace

Result<> runWorkers(const Work &work, size_t count, const std::string &subject) {
  auto next = work.shaders.begin();
  std::list<Worker> workers;
  while (workers.size() < count && next != work.shaders.end()) {
    Result<Process> process =
        Process::fork([&](const Channel &parent) { return serve(work, parent); });
    if (!process)
      return process.error();
    workers.emplace_back(std::move(*process)).start(*next++);
  }

  Result<> result;
  size_t failedShader = SIZE_MAX;
  while (!workers.empty()) {
    waitForAny(workers);
    for (auto worker = workers.begin(); worker != workers.end();) {
      bool isBusy = worker->shader < failedShader;
      if (auto answer = isBusy ? worker->poll(subject) : std::nullopt) {
        if (Result<> taken = *answer ? work.onDone(worker->shader, **answer) : answer->error();
            !taken) {
          result = taken;
          failedShader = worker->shader;
        }
        isBusy = result && next != work.shaders.end();
        if (isBusy)
          worker->start(*next++);
      }
      worker = isBusy ? std::next(worker) : workers.erase(worker);
    }
  }
  return result;
}

} // namespace spvrt::runner
