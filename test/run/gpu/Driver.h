#pragma once

// A Vulkan driver that wraps lavapipe and acts like a discrete GPU which many processes share. It
// is set up through the environment variables that docs/building.md lists.

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <cstdlib>
#include <map>
#include <string_view>

namespace simulated {

/// The number in the variable SIMULATED_GPU_`name`, or 0.
///
/// WATCHDOG_MS counts processor time plus SUBMIT_MS or a stall, and includes compiling except for
/// compute pipelines. SHUFFLE keeps the order within a workgroup. With VARY_SUBGROUPS, a size can
/// be required only in compute shaders, and at most 8 invocations of a subgroup are active.
uint64_t setting(const char *name);

/// lavapipe's function of this name.
PFN_vkVoidFunction findReal(const char *name);
#define REAL(name) reinterpret_cast<PFN_##name>(simulated::findReal(#name))

/// Functions that take the place of lavapipe's, by name.
using Hooks = std::map<std::string_view, PFN_vkVoidFunction>;
#define HOOK(name, function)                                                                       \
  {#name, reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_##name>(function))}

/// Separate heaps, one queue, slow devices and losses.
const Hooks &hardwareHooks();
/// Shuffled workgroups, subgroups of several sizes, and a compiler that crashes.
const Hooks &executionHooks();
/// Faults beyond shader binding tables.
const Hooks &addressHooks();
/// For SIMULATED_GPU_CLAIM_ALL. They come first.
const Hooks &claimHooks();

/// Puts the simulated subgroup sizes into a struct of properties, if it is one that holds them.
void describeSubgroups(VkBaseOutStructure &properties);

/// An address at which any access of a shader is a fault.
uint64_t trapAddress();
/// After a submission: whether it has faulted.
bool takeFault();
/// The next unused memory from SIMULATED_GPU_ADDRESSES_FROM on. Null if the host has that range in
/// use.
void *mapLowMemory(size_t size);

} // namespace simulated
