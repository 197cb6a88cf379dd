#include "run/judge/Runner.h"

#include "run/harness/LoopProbe.h"
#include "run/plan/Connection.h"
#include "support/Format.h"
#include "support/Watchdog.h"

#include <algorithm>

namespace spvrt::run {
namespace {

using plan::Phase;
using Ending = plan::Outcome::Kind;

/// Starting a driver is not the shader's doing, so a short time limit does not apply to it.
constexpr double kLeastStartSeconds = 60;
/// Of the resources in one submission, unless one execution needs more.
constexpr uint64_t kMostSubmittedBytes = 32 << 20;

std::string_view nameOf(Phase phase) {
  constexpr std::array kNames{"setting up the launch", "creating the device",
                              "compiling the shader", "waiting for the device",
                              "executing the launch"};
  return kNames.at(static_cast<size_t>(phase));
}

bool isWhole(const plan::Outcome &outcome, const plan::Execution &execution) {
  return outcome.done() &&
         std::ranges::equal(execution.plan.resources, outcome.contents,
                            [](const plan::Resource &resource, const plan::Bytes &bytes) {
                              return !resource.observed || bytes.size() == resource.data.size();
                            });
}

} // namespace

Result<> Runner::connect(const Options &options) {
  std::vector<std::string> wanted{"--serve"};
  if (!options.device.empty())
    wanted.push_back("--device=" + options.device);
  if (options.validationLayer)
    wanted.emplace_back("--validation-layer");
  timeoutSeconds = options.timeoutSeconds;
  if (process && wanted == arguments)
    return {};
  arguments = std::move(wanted);
  return start();
}

Result<> Runner::start(bool mayRetry) {
  process.reset();
  Result<Process> started = Process::start(executable, arguments);
  if (!started)
    return started.error();
  process.emplace(std::move(*started));
  if (!process->answersWithin(kLeastStartSeconds)) {
    process.reset();
    return Error{ErrorKind::NoDevice, "no Vulkan device: starting the driver timed out"};
  }
  std::optional<std::string> message = process->channel().receive();
  if (!message) {
    Verdict ending = Watchdog::verdictOnEnding(*process);
    process.reset();
    if (ending.kind == Kind::Killed && mayRetry)
      return start(false);
    return Error{ErrorKind::NoDevice, "no Vulkan device: the runner " + ending.reason};
  }
  Result<plan::Greeting> decoded = plan::decode<plan::Greeting>(*message);
  greeting = decoded ? *decoded : plan::Greeting{.error = decoded.error().message};
  if (greeting.error.empty())
    return {};
  process.reset();
  return Error{ErrorKind::NoDevice, greeting.error};
}

plan::DeviceInfo Runner::device() const {
  auto chosen = std::find_if(devices().begin(), devices().end(),
                             [](const plan::DeviceInfo &info) { return info.chosen; });
  return chosen == devices().end() ? plan::DeviceInfo{} : *chosen;
}

plan::Progress Runner::submit(std::span<const plan::Execution> executions, bool keepsTurn) {
  Phase phase = Phase::Preparing;
  auto failure = [&](Ending ending, std::string message) {
    mishap = mishap.empty() ? message : mishap;
    return plan::Progress{phase, {{ending, std::move(message)}}};
  };
  if (!process)
    if (Result<> started = start(); !started)
      return failure(Ending::Lost, started.error().message);

  // A child that has died shows when its answer is read.
  plan::send(process->channel(), {.job = job, .keepsTurn = keepsTurn}, executions);
  while (true) {
    // Whoever has the turn is under a time limit, so the wait for it needs none.
    double limit = phase == Phase::Compiling || phase == Phase::Executing
                       ? timeoutSeconds
                       : std::max(timeoutSeconds, kLeastStartSeconds);
    if (phase != Phase::Waiting && !process->answersWithin(limit)) {
      process.reset();
      return failure(Ending::TimedOut,
                     formatted("{} timed out after {:g} s", nameOf(phase), limit));
    }
    std::optional<plan::Progress> progress = plan::receiveProgress(process->channel());
    if (!progress) {
      Verdict ending = Watchdog::verdictOnEnding(*process);
      process.reset();
      if (ending.kind == Kind::Killed) // That is no mishap of the driver's.
        return {phase, {{Ending::Lost, "the runner " + ending.reason}}};
      return failure(Ending::Crashed,
                     formatted("while {}, the driver {}", nameOf(phase), ending.reason));
    }
    if (progress->outcomes.empty()) {
      phase = progress->phase;
      continue;
    }
    progress->phase = phase;
    const plan::Outcome &first = progress->outcomes.front();
    bool isGarbled = first.done() && !std::ranges::equal(progress->outcomes, executions, isWhole);
    if (isGarbled || first.kind == Ending::Lost)
      process.reset();
    if (first.kind == Ending::Lost)
      return failure(Ending::Lost, first.message);
    return isGarbled ? failure(Ending::Crashed, "the runner's reply is garbled")
                     : std::move(*progress);
  }
}

bool Runner::isHealthy() {
  // A GPU may still be busy with what was killed, and is reset in the end.
  constexpr int kTries = 3;
  auto [plan, program] = harness::makeLoopProbe(1);
  plan::Execution trivial{plan, program};
  double usual = std::exchange(timeoutSeconds, std::max(timeoutSeconds, kLeastStartSeconds));
  bool works = false;
  for (int tries = 0; tries < kTries && !works; ++tries)
    works = submit({&trivial, 1}, true).outcomes.front().done();
  timeoutSeconds = usual;
  return works;
}

plan::Outcome Runner::execute(const plan::Plan &plan, const plan::Program &program) {
  plan::Execution execution{plan, program};
  plan::Progress result = submit({&execution, 1});
  plan::Outcome &outcome = result.outcomes.front();
  if (outcome.kind != Ending::Lost &&
      (outcome.kind != Ending::TimedOut || result.phase == Phase::Compiling))
    return std::move(outcome);
  if (!isHealthy())
    return {Ending::Lost,
            outcome.message + ", and the device no longer runs even a trivial shader"};
  return std::move(submit({&execution, 1}).outcomes.front());
}

std::vector<plan::Outcome> Runner::executeAll(std::span<const plan::Execution> executions) {
  std::vector<plan::Outcome> outcomes;
  while (outcomes.size() < executions.size()) {
    std::span<const plan::Execution> batch = executions.subspan(outcomes.size());
    uint64_t bytes = 0;
    for (size_t count = 0; count < batch.size(); ++count) {
      for (const plan::Resource &resource : batch[count].plan.resources)
        bytes += resource.data.size() + resource.zeros;
      if (count != 0 && bytes > kMostSubmittedBytes)
        batch = batch.first(count);
    }
    std::vector<plan::Outcome> own;
    if (batch.size() > 1)
      own = submit(batch).outcomes;
    if (own.size() != batch.size()) // One at a time, they show which of them is to blame.
      own = Backend::executeAll(batch);
    std::ranges::move(own, std::back_inserter(outcomes));
  }
  return outcomes;
}

} // namespace spvrt::run
