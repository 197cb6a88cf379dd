#pragma once

#include "Recorder.h"

#include <vulkan/vk_layer.h>

#include <cstdio>
#include <mutex>
#include <unordered_map>

// The state of the layer. One mutex guards all of it, and is never held while the driver is called.

namespace spvrt::layer {

/// A module with one use.
struct CapturedShader {
  std::string module;
  capture::Use use;
  VkShaderStageFlagBits stage;

  auto operator<=>(const CapturedShader &) const = default;
};

/// A shader, and whether a launch of it has been recorded.
using Tracked = std::pair<const CapturedShader, bool>;

/// What has been bound in a command buffer that is being recorded.
struct Bound {
  std::map<VkPipelineBindPoint, std::vector<Tracked *>> shaders;
  std::vector<uint32_t> push;
};

struct Device {
  PFN_vkGetDeviceProcAddr getProcAddr = nullptr;
  /// For each of our functions, that of the next layer or the driver.
  std::unordered_map<PFN_vkVoidFunction, PFN_vkVoidFunction> next;
  std::unordered_map<VkShaderModule, std::string> modules;
  std::unordered_map<VkPipeline, std::vector<Tracked *>> pipelines;
#ifdef VK_EXT_shader_object
  std::unordered_map<VkShaderEXT, Tracked *> objects;
#endif
  std::unordered_map<VkCommandBuffer, Bound> commandBuffers;
  /// Our copies of create infos that a deferred operation may still read.
  std::vector<std::shared_ptr<void>> deferred;
};

struct Instance {
  VkInstance handle;
  PFN_vkGetInstanceProcAddr getProcAddr;
};

struct State {
  std::mutex mutex;
  Recorder recorder;
  /// By `keyOf`.
  std::unordered_map<void *, Instance> instances;
  std::unordered_map<void *, Device> devices;
  std::map<CapturedShader, bool> shaders;
};

/// It is never destroyed, since a program may call Vulkan while it exits.
State &state();

/// The loader's dispatch table, which a device shares with its command buffers, and an instance
/// with its physical devices.
inline void *keyOf(void *dispatchable) { return *static_cast<void **>(dispatchable); }

/// Calls `work` with the handle's device, under the mutex. No exception reaches the program.
template <typename Work>
void withDevice(void *dispatchable, Work work) noexcept try {
  std::scoped_lock lock(state().mutex);
  work(state().devices.at(keyOf(dispatchable)));
} catch (const std::exception &error) {
  std::fprintf(stderr, "spv-roundtrip: warning: the capture is incomplete: %s\n", error.what());
}

/// The function to which `ours` passes its call on.
template <typename Function>
Function *nextOf(void *dispatchable, Function *ours) {
  PFN_vkVoidFunction next = nullptr;
  withDevice(dispatchable, [&](Device &device) {
    next = device.next.at(reinterpret_cast<PFN_vkVoidFunction>(ours));
  });
  return reinterpret_cast<Function *>(next);
}

/// A function of a device that the layer intercepts. Each name needs a function of its own.
struct Hook {
  const char *name;
  PFN_vkVoidFunction function;
};

/// The cast makes the compiler check the function's type, and deduce a template's parameters.
#define SPVRT_HOOK(name, ...)                                                                      \
  Hook { #name, reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_##name>(__VA_ARGS__)) }

/// Those that create and destroy shaders, and those that record commands.
std::span<const Hook> shaderHooks();
std::span<const Hook> commandHooks();

/// The first structure of a type in a chain.
template <typename Struct>
const Struct *findInChain(const void *chain, VkStructureType type) {
  const auto *link = static_cast<const VkBaseInStructure *>(chain);
  while (link && link->sType != type)
    link = link->pNext;
  return reinterpret_cast<const Struct *>(link);
}

} // namespace spvrt::layer
