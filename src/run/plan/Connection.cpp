#include "run/plan/Connection.h"

namespace spvrt::plan {
namespace {

template <typename T>
std::optional<T> receiveValue(const Channel &channel) {
  std::optional<std::string> message = channel.receive();
  Result<T> decoded = decode<T>(message.value_or(""));
  return decoded ? std::optional(std::move(*decoded)) : std::nullopt;
}

template <typename T>
bool receiveRaw(const Channel &channel, std::vector<T> &items) {
  return channel.receiveInto([&](size_t size) {
    items.resize((size + sizeof(T) - 1) / sizeof(T));
    return reinterpret_cast<char *>(items.data());
  });
}

/// An executor needs neither the layouts nor the expectations.
Request::Item outline(const Execution &execution) {
  const Plan &plan = execution.plan;
  Request::Item item{{.samplers = plan.samplers,
                      .pipelines = plan.pipelines,
                      .steps = plan.steps,
                      .features = plan.features,
                      .extensions = plan.extensions,
                      .limits = plan.limits,
                      .scenes = plan.scenes,
                      .isTimed = plan.isTimed}};
  for (const Resource &each : plan.resources)
    item.plan.resources.push_back({.name = each.name,
                                   .format = each.format,
                                   .shape = each.shape,
                                   .addressable = each.addressable,
                                   .addresses = each.addresses,
                                   .observed = each.observed,
                                   .zeros = each.zeros,
                                   .atomic = each.atomic});
  for (const Module &module : execution.program)
    item.program.push_back({.entryPoint = module.entryPoint});
  return item;
}

} // namespace

bool send(const Channel &channel, Request request, std::span<const Execution> executions) {
  std::vector<std::string_view> messages(1);
  for (const Execution &execution : executions) {
    request.items.push_back(outline(execution));
    for (const Resource &each : execution.plan.resources)
      messages.push_back(asText(each.data));
    for (const Module &module : execution.program)
      messages.push_back(asBytes(module.words));
  }
  std::string encoded = encode(request);
  messages.front() = encoded;
  return channel.send(messages);
}

std::optional<Request> receiveRequest(const Channel &channel) {
  std::optional<Request> request = receiveValue<Request>(channel);
  if (!request)
    return std::nullopt;
  bool isWhole = true;
  for (Request::Item &item : request->items) {
    for (Resource &resource : item.plan.resources)
      isWhole = isWhole && receiveRaw(channel, resource.data.edit());
    for (Module &module : item.program)
      isWhole = isWhole && receiveRaw(channel, module.words);
  }
  return isWhole ? std::move(request) : std::nullopt;
}

bool send(const Channel &channel, Progress progress) {
  std::vector<Bytes> contents;
  for (Outcome &outcome : progress.outcomes)
    for (Bytes &bytes : outcome.contents)
      contents.push_back(std::exchange(bytes, {}));
  std::string encoded = encode(progress);
  std::vector<std::string_view> messages{encoded};
  for (const Bytes &each : contents)
    messages.push_back(asText(each));
  return channel.send(messages);
}

std::optional<Progress> receiveProgress(const Channel &channel) {
  std::optional<Progress> progress = receiveValue<Progress>(channel);
  if (!progress)
    return std::nullopt;
  for (Outcome &outcome : progress->outcomes)
    for (Bytes &bytes : outcome.contents)
      if (!receiveRaw(channel, bytes))
        return std::nullopt;
  return progress;
}

} // namespace spvrt::plan
