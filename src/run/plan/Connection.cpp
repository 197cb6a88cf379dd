#include "run/plan/Connection.h"

namespace spvrt::plan {
namespace {

std::string_view asText(const Bytes &bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

template <typename T>
std::optional<Channel::Failure> receiveValue(const Channel &channel, T &value,
                                             std::optional<double> seconds) {
  auto message = channel.receive(seconds);
  if (const auto *failure = std::get_if<Channel::Failure>(&message))
    return *failure;
  Result<T> decoded = decode<T>(std::get<std::string>(message));
  if (!decoded)
    return Channel::Failure::Closed;
  value = std::move(*decoded);
  return std::nullopt;
}

template <typename T>
std::optional<Channel::Failure> receiveRaw(const Channel &channel, std::vector<T> &items,
                                           std::optional<double> seconds = {}) {
  return channel.receiveInto(
      [&](size_t size) {
        items.resize((size + sizeof(T) - 1) / sizeof(T));
        return reinterpret_cast<char *>(items.data());
      },
      seconds);
}

} // namespace

bool send(const Channel &channel, uint64_t job, const Plan &plan, const Program &program) {
  // An executor needs neither the layouts nor the expectations.
  Request head{job,
               {.samplers = plan.samplers,
                .pipelines = plan.pipelines,
                .steps = plan.steps,
                .features = plan.features,
                .extensions = plan.extensions,
                .limits = plan.limits}};
  for (const Resource &each : plan.resources)
    head.plan.resources.push_back({.name = each.name,
                                   .format = each.format,
                                   .shape = each.shape,
                                   .addressable = each.addressable,
                                   .addresses = each.addresses,
                                   .observed = each.observed,
                                   .zeros = each.zeros});
  for (const Module &module : program)
    head.program.push_back({.entryPoint = module.entryPoint});
  std::string encoded = encode(head);
  std::vector<std::string_view> messages{encoded};
  for (const Resource &each : plan.resources)
    messages.push_back(asText(each.data));
  for (const Module &module : program)
    messages.push_back(asBytes(module.words));
  return channel.send(messages);
}

std::optional<Request> receiveRequest(const Channel &channel) {
  Request request;
  bool isWhole = !receiveValue(channel, request, {});
  for (Resource &resource : request.plan.resources)
    isWhole = isWhole && !receiveRaw(channel, resource.data);
  for (Module &module : request.program)
    isWhole = isWhole && !receiveRaw(channel, module.words);
  return isWhole ? std::optional(std::move(request)) : std::nullopt;
}

bool send(const Channel &channel, Outcome outcome) {
  std::vector<Bytes> contents(outcome.contents.size());
  contents.swap(outcome.contents);
  std::string encoded = encode(outcome);
  std::vector<std::string_view> messages{encoded};
  for (const Bytes &each : contents)
    messages.push_back(asText(each));
  return channel.send(messages);
}

std::variant<Outcome, Channel::Failure> receiveOutcome(const Channel &channel, double seconds) {
  Outcome outcome;
  if (auto failure = receiveValue(channel, outcome, seconds))
    return *failure;
  for (Bytes &bytes : outcome.contents)
    if (auto failure = receiveRaw(channel, bytes, seconds))
      return *failure;
  return outcome;
}

} // namespace spvrt::plan
