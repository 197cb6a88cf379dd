#include "run/vulkan/Executor.h"

#include "run/vulkan/Devices.h"
#include "run/vulkan/Instance.h"
#include "run/vulkan/Steps.h"
#include "run/vulkan/Turn.h"
#include "support/Format.h"

#include <chrono>
#include <unordered_map>
#include <unordered_set>

namespace spvrt::vulkan {
namespace {

using plan::Phase;
using Item = plan::Request::Item;

/// A failed call of the driver, in a user's words.
std::string explain(vk::Result result, Phase phase) {
  if (result == vk::Result::eErrorOutOfDeviceMemory)
    return "the device is out of memory";
  if (result == vk::Result::eErrorOutOfHostMemory)
    return "the driver is out of memory";
  return formatted("the driver {} (it answers {})",
                   phase == Phase::CreatingDevice ? "cannot enable the features that are needed"
                   : phase == Phase::Compiling    ? "cannot compile the shader"
                   : phase == Phase::Executing    ? "refuses to execute the launch"
                                                  : "cannot create the launch's resources",
                   vk::to_string(result));
}

} // namespace

struct Executor::State {
  explicit State(bool validationLayer) : instance(validationLayer) {}

  void enter(Phase next) {
    if (std::exchange(phase, next) != next)
      onPhase(next);
  }

  void leaveDevice() {
    pipelines.clear();
    satisfied.clear();
    device = nullptr;
  }

  /// Within a job the device is kept, or replaced by one that enables more.
  void prepareDevice(const Item &item) {
    // Most launches of a job need the same, and working that out takes longer than they do.
    std::string key;
    for (const plan::Module &module : item.program)
      key += asBytes(module.words);
    for (const auto *names : {&item.plan.features, &item.plan.extensions})
      for (const std::string &name : *names)
        key += name + '\0';
    if (satisfied.contains(key))
      return;
    Needs needs = features->needsOf(item.plan, item.program);
    if (!device || !device->enabled.includes(needs)) {
      if (device)
        needs.add(device->enabled);
      leaveDevice();
      device = &devices->with(std::move(needs), [&] { enter(Phase::CreatingDevice); });
    }
    satisfied.insert(std::move(key));
  }

  void takeTurn() {
    instance.throwValidationError(); // Invalid commands may do anything to a GPU.
    if (turn->isShared())
      enter(Phase::Waiting);
    turn->take();
  }

  /// This is not the shader's time: a driver may first have to compile its own shaders for it.
  void buildScenes(const plan::Plan &plan) {
    device->scenes.build(plan.scenes, [&] {
      takeTurn();
      enter(Phase::Preparing);
    });
  }

  /// The pipelines of an item by their index, or null for those that no step runs.
  std::vector<const Pipeline *> compile(const Item &item) {
    const plan::Plan &plan = item.plan;
    std::vector<const Pipeline *> compiled(plan.pipelines.size());
    std::vector<plan::Step> emptyDispatches;
    for (const plan::Step &step : plan.steps) {
      if (!step.runsPipeline() || compiled.at(step.subject))
        continue;
      const plan::Pipeline &source = plan.pipelines[step.subject];
      if (source.stages.empty())
        throw std::runtime_error("a pipeline has no shader");
      std::string key = pipelineKey(plan, source, item.program);
      if (!pipelines.contains(key)) {
        onPhase(phase = Phase::Compiling); // Each pipeline gets the whole time limit.
        if (source.isCompute() || source.tracesRays())
          emptyDispatches.push_back({.subject = step.subject});
      }
      compiled[step.subject] =
          &pipelines.try_emplace(std::move(key), *device, plan, source, item.program).first->second;
    }
    // Drivers for the CPU put off most of their compiling until a pipeline is first used.
    if (!emptyDispatches.empty() && !turn->isShared()) {
      buildScenes(plan);
      enter(Phase::Compiling);
      Resources resources(*device, device->begin(), plan, device->arena);
      std::vector<StepObjects> objects;
      record(resources, emptyDispatches, compiled, objects);
      device->submit();
    }
    return compiled;
  }

  static void record(Resources &resources, std::span<const plan::Step> steps,
                     std::span<const Pipeline *const> compiled, std::vector<StepObjects> &objects) {
    resources.upload();
    for (const plan::Step &step : steps)
      if (step.runsPipeline())
        objects.push_back(recordPipeline(step, *compiled[step.subject], resources));
      else if (step.kind == plan::Step::Kind::Clear)
        recordClear(step, resources);
      else
        resources.copy(step.arguments[0], step.subject);
    resources.download();
  }

  struct Submitted {
    /// Of each item.
    std::vector<RawContents> contents;
    double seconds;
    std::optional<double> shaderSeconds;
  };

  /// With `movesArena`, the addressable resources lie in other memory than usual.
  Submitted submit(const plan::Request &request,
                   std::span<const std::vector<const Pipeline *>> compiled, bool movesArena) {
    enter(Phase::Preparing);
    const vk::raii::CommandBuffer &commands = device->begin();
    Buffer otherArena;
    if (movesArena)
      otherArena = device->makeBuffer(device->arena.size, Device::kArenaUsage, Residence::Device);
    std::deque<Resources> resources;
    std::vector<StepObjects> objects;
    for (size_t index = 0; index < request.items.size(); ++index) {
      const plan::Plan &plan = request.items[index].plan;
      resources.emplace_back(*device, commands, plan, movesArena ? otherArena : device->arena);
      record(resources.back(), plan.steps, compiled[index], objects);
    }
    takeTurn();
    enter(Phase::Executing);
    auto start = std::chrono::steady_clock::now();
    std::clock_t ticks = std::clock();
    device->submit();
    double seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (!turn->isShared()) // What other processes took of the CPU does not count.
      seconds = std::min(seconds, static_cast<double>(std::clock() - ticks) / CLOCKS_PER_SEC);
    if (!request.keepsTurn)
      turn->release();
    instance.throwValidationError();

    Submitted done{.seconds = seconds, .shaderSeconds = secondsOf(objects, *device)};
    for (const Resources &each : resources)
      done.contents.push_back(each.contents());
    return done;
  }

  std::vector<plan::Outcome> execute(plan::Request &request) {
    if (std::exchange(job, request.job) != request.job)
      leaveDevice();
    for (Item &item : request.items) {
      for (plan::Module &module : item.program)
        promoteExtensions(module.words);
      prepareDevice(item);
    }
    device->scenes.trim();
    std::vector<std::vector<const Pipeline *>> compiled;
    for (const Item &item : request.items) {
      for (const auto &[name, value] : item.plan.limits)
        device->checkLimit(name, value);
      device->growArena(Resources::arenaSize(item.plan));
      compiled.push_back(compile(item));
    }

    enter(Phase::Preparing);
    for (const Item &item : request.items)
      buildScenes(item.plan);
    Submitted done = submit(request, compiled, false);
    bool needsSecond = false;
    for (size_t index = 0; index < request.items.size(); ++index)
      needsSecond |= mayHoldNewAddresses(request.items[index].plan, done.contents[index]);
    std::optional<Submitted> moved;
    if (needsSecond)
      moved = submit(request, compiled, true);

    std::vector<plan::Outcome> outcomes;
    outcomes.reserve(request.items.size());
    for (size_t index = 0; index < request.items.size(); ++index)
      outcomes.push_back({.contents = withPortableAddresses(
                              request.items[index].plan, std::move(done.contents[index]),
                              moved ? &moved->contents[index] : nullptr),
                          .seconds = done.seconds,
                          .shaderSeconds = done.shaderSeconds});
    return outcomes;
  }

  Instance instance;
  std::optional<Features> features;
  std::optional<Turn> turn;
  std::optional<Devices> devices;
  uint64_t job = 0;
  /// Of the current job.
  Device *device = nullptr;
  std::unordered_map<std::string, Pipeline> pipelines;
  /// The modules and requirements for which the device has all enabled.
  std::unordered_set<std::string> satisfied;
  Phase phase = Phase::Preparing;
  OnPhase onPhase;
};

Executor::Executor(const std::string &device, bool validationLayer) {
  try {
    state = std::make_unique<State>(validationLayer);
    found.devices = state->instance.describeDevices();
    if (std::optional<uint32_t> index = state->instance.choose(device)) {
      const vk::raii::PhysicalDevice &physical = state->instance.device(*index);
      state->features.emplace(physical, state->instance.version(*index));
      state->turn.emplace(physical);
      state->devices.emplace(physical, *state->features);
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
  } catch (const vk::IncompatibleDriverError &) {
    found.error = "no Vulkan device: the loader finds no driver that works on this machine";
  } catch (const vk::InitializationFailedError &) {
    found.error = "no Vulkan device: the drivers find no hardware that they can use";
  } catch (const std::exception &error) {
    found.error = std::string("no Vulkan device: ") + error.what();
  }
}

Executor::~Executor() = default;

std::vector<plan::Outcome> Executor::execute(plan::Request request, const OnPhase &onPhase) {
  using Kind = plan::Outcome::Kind;
  state->phase = Phase::Preparing;
  state->onPhase = onPhase;
  plan::Outcome failure{Kind::Refused};
  try {
    return state->execute(request);
  } catch (const Lacking &lacking) {
    failure = {Kind::Unsupported, std::string("the device lacks ") + lacking.what()};
  } catch (const vk::DeviceLostError &) {
    failure = {Kind::Lost, "the device was lost"};
  } catch (const vk::SystemError &error) {
    failure.message = explain(vk::Result(error.code().value()), state->phase);
  } catch (const std::exception &error) {
    failure.message = error.what();
  }
  state->turn->release();
  // The layer's objection says more than the error code with which it ends a call.
  if (std::string objection = state->instance.takeValidationError();
      !objection.empty() && failure.kind == Kind::Refused)
    failure.message = objection;
  return {failure};
}

} // namespace spvrt::vulkan
