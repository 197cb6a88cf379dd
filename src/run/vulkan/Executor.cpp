#include "run/vulkan/Executor.h"

#include "run/vulkan/Instance.h"
#include "run/vulkan/Steps.h"

#include <unordered_map>
#include <unordered_set>

namespace spvrt::vulkan {

struct Executor::State {
  explicit State(bool validationLayer) : instance(validationLayer) {}

  void dropDevice() {
    pipelines.clear();
    satisfied.clear();
    device.reset();
  }

  /// Within a job the device is kept, or replaced by one that enables more.
  void prepareDevice(const plan::Request &request) {
    if (std::exchange(job, request.job) != request.job)
      dropDevice();
    // Most launches of a job need the same, and working that out takes longer than they do.
    std::string key;
    for (const plan::Module &module : request.program)
      key += asBytes(module.words);
    for (const auto *names : {&request.plan.features, &request.plan.extensions})
      for (const std::string &name : *names)
        key += name + '\0';
    if (satisfied.contains(key))
      return;
    Needs needs = features->needsOf(request.plan, request.program);
    if (!device || !device->enabled.includes(needs)) {
      if (device)
        needs.add(device->enabled);
      dropDevice();
      device.emplace(instance.device(chosen), *features, std::move(needs));
    }
    satisfied.insert(std::move(key));
  }

  std::vector<plan::Bytes> execute(const plan::Request &request) {
    const plan::Plan &plan = request.plan;
    prepareDevice(request);
    for (const auto &[name, value] : plan.limits)
      device->checkLimit(name, value);
    Resources resources(*device, plan);
    for (const plan::Step &step : plan.steps) {
      if (step.kind == plan::Step::Kind::Clear) {
        runClear(step, resources);
      } else if (step.kind == plan::Step::Kind::Copy) {
        std::span<std::byte> from = resources.bytes(step.arguments[0]);
        std::span<std::byte> to = resources.bytes(step.subject);
        std::copy_n(from.begin(), std::min(from.size(), to.size()), to.begin());
      } else {
        const plan::Pipeline &source = plan.pipelines.at(step.subject);
        if (source.stages.empty())
          throw std::runtime_error("a pipeline has no shader");
        auto entry = pipelines.try_emplace(pipelineKey(plan, source, request.program), *device,
                                           plan, source, request.program);
        runPipeline(*device, plan, step, entry.first->second, resources);
      }
    }
    std::vector<plan::Bytes> contents(plan.resources.size());
    for (uint32_t index = 0; index < contents.size(); ++index)
      if (plan.resources[index].observed)
        contents[index] = resources.contents(index);
    return contents;
  }

  Instance instance;
  uint32_t chosen = 0;
  std::optional<Features> features;
  uint64_t job = 0;
  std::optional<Device> device;
  std::unordered_map<std::string, Pipeline> pipelines;
  /// The modules and requirements for which the device has all enabled.
  std::unordered_set<std::string> satisfied;
};

Executor::Executor(const std::string &device, bool validationLayer) {
  try {
    state = std::make_unique<State>(validationLayer);
    found.devices = state->instance.describeDevices();
    if (std::optional<uint32_t> index = state->instance.choose(device)) {
      state->chosen = *index;
      state->features.emplace(state->instance.device(*index), state->instance.version(*index));
      found.devices[*index].chosen = true;
    } else if (found.devices.empty()) {
      found.error = "no Vulkan device: no driver offers Vulkan 1.1";
    } else {
      found.error = "no Vulkan device matches '" + device + "'; there are";
      for (const plan::DeviceInfo &info : found.devices)
        found.error += (info.index ? ", " : " ") + std::to_string(info.index) + ": " + info.name;
    }
  } catch (const vk::LayerNotPresentError &) {
    found.error = "no Vulkan device has the Khronos validation layer: it is not installed";
  } catch (const std::exception &error) {
    found.error = std::string("no Vulkan device: ") + error.what();
  }
}

Executor::~Executor() = default;

plan::Outcome Executor::execute(const plan::Request &request) {
  using Kind = plan::Outcome::Kind;
  plan::Outcome outcome;
  try {
    outcome.contents = state->execute(request);
  } catch (const Lacking &lacking) {
    outcome = {Kind::Unsupported, std::string("the device lacks ") + lacking.what()};
  } catch (const vk::DeviceLostError &) {
    outcome = {Kind::Crashed, "the device was lost"};
  } catch (const std::exception &error) {
    outcome = {Kind::Refused, std::string("the run could not be set up: ") + error.what()};
  }
  std::string objection = state->instance.takeValidationError();
  if (!objection.empty() && (outcome.done() || outcome.kind == Kind::Refused))
    outcome = {Kind::Refused, "the validation layer reports " + objection};
  return outcome;
}

} // namespace spvrt::vulkan
