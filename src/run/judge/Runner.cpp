#include "run/judge/Runner.h"

#include "run/plan/Connection.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::run {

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

Result<> Runner::start() {
  constexpr double startSeconds = 60;
  process.reset();
  Result<Process> started = Process::start(executable, arguments);
  if (!started)
    return started.error();
  process.emplace(std::move(*started));
  auto message = process->channel().receive(startSeconds);
  if (!std::holds_alternative<std::string>(message))
    return Error{ErrorKind::NoDevice, "no Vulkan device: the runner ended with " + stop()};
  Result<plan::Greeting> decoded = plan::decode<plan::Greeting>(std::get<std::string>(message));
  greeting = decoded ? *decoded : plan::Greeting{.error = decoded.error().message};
  if (greeting.error.empty())
    return {};
  process.reset();
  return Error{ErrorKind::NoDevice, greeting.error};
}

std::string Runner::stop() {
  std::string ending = process->stop(), output = process->lastOutput();
  process.reset();
  return output.empty() ? ending : ending + ", after printing: " + output;
}

plan::DeviceInfo Runner::device() const {
  auto chosen = std::find_if(devices().begin(), devices().end(),
                             [](const plan::DeviceInfo &info) { return info.chosen; });
  return chosen == devices().end() ? plan::DeviceInfo{} : *chosen;
}

plan::Outcome Runner::execute(const plan::Plan &plan, const plan::Program &program) {
  using Kind = plan::Outcome::Kind;
  if (!process)
    if (Result<> started = start(); !started)
      return {Kind::Refused, started.error().message};

  std::variant<plan::Outcome, Channel::Failure> reply = Channel::Failure::Closed;
  if (plan::send(process->channel(), job, plan, program))
    reply = plan::receiveOutcome(process->channel(), timeoutSeconds);
  if (const auto *failure = std::get_if<Channel::Failure>(&reply)) {
    std::string ending = stop();
    if (*failure == Channel::Failure::Closed)
      return {Kind::Crashed, "the driver crashed with " + ending};
    return {Kind::TimedOut, formatted("the run timed out after {:g} s", timeoutSeconds)};
  }

  plan::Outcome *outcome = &std::get<plan::Outcome>(reply);
  bool whole = !outcome->done() || outcome->contents.size() == plan.resources.size();
  for (size_t index = 0; whole && outcome->done() && index < plan.resources.size(); ++index)
    whole = !plan.resources[index].observed ||
            outcome->contents[index].size() == plan.resources[index].data.size();
  if (!whole || outcome->kind == Kind::Crashed)
    process.reset();
  return whole ? std::move(*outcome)
               : plan::Outcome{Kind::Crashed, "the runner's reply is garbled"};
}

} // namespace spvrt::run
