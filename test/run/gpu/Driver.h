#pragma once

// A Vulkan driver that wraps lavapipe and acts like a discrete GPU which many processes share. It
// is set up through the environment:
//
//   SIMULATED_GPU_DRIVER      lavapipe's library
//   SIMULATED_GPU_STATE       a file that all processes share, which holds a `State`
//   SIMULATED_GPU_CREATE_MS   the time that creating a device takes
//   SIMULATED_GPU_SUBMIT_MS   the least time of a submission
//   SIMULATED_GPU_LOSE_EVERY  every so many submissions, all devices of all processes are lost
//   SIMULATED_GPU_STALL_EVERY every so many submissions, the queue stalls ...
//   SIMULATED_GPU_STALL_MS    ... for so long, even if the submitter is killed
//   SIMULATED_GPU_BROKEN      every submission loses the device
//   SIMULATED_GPU_CRASH_ABOVE its compiler crashes on a module of more bytes
//   SIMULATED_GPU_CLAIM_ALL   it offers every feature and extension, and executes nothing

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <cstdlib>
#include <map>
#include <string_view>

namespace simulated {

/// The number in the variable SIMULATED_GPU_`name`, or 0.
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
/// For SIMULATED_GPU_CLAIM_ALL. They come first.
const Hooks &claimHooks();

} // namespace simulated
