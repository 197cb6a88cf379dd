#include "Driver.h"

#include <string>

#include <dlfcn.h>

namespace simulated {
namespace {

VkInstance instance = nullptr;

void *library() {
  static void *handle = dlopen(std::getenv("SIMULATED_GPU_DRIVER"), RTLD_NOW);
  return handle;
}

PFN_vkVoidFunction lookUp(VkInstance owner, const char *name) {
  static auto function =
      reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(library(), "vk_icdGetInstanceProcAddr"));
  return function(owner, name);
}

PFN_vkVoidFunction findHook(const char *name);

VkResult createInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                        VkInstance *made) {
  VkResult result = REAL(vkCreateInstance)(info, allocator, made);
  instance = *made;
  return result;
}

PFN_vkVoidFunction getDeviceProcAddr(VkDevice device, const char *name) {
  PFN_vkVoidFunction hook = findHook(name);
  return hook ? hook : REAL(vkGetDeviceProcAddr)(device, name);
}

PFN_vkVoidFunction findHook(const char *name) {
  static const Hooks all = [] {
    Hooks hooks = setting("CLAIM_ALL") ? claimHooks() : Hooks();
    for (const Hooks *part : {&hardwareHooks(), &executionHooks(), &addressHooks()})
      hooks.insert(part->begin(), part->end());
    hooks.insert(
        {HOOK(vkCreateInstance, createInstance), HOOK(vkGetDeviceProcAddr, getDeviceProcAddr)});
    return hooks;
  }();
  auto found = all.find(name);
  return found == all.end() ? nullptr : found->second;
}

} // namespace

uint64_t setting(const char *name) {
  const char *text = std::getenv((std::string("SIMULATED_GPU_") + name).c_str());
  return text ? std::stoull(text, nullptr, 0) : 0;
}

PFN_vkVoidFunction findReal(const char *name) { return lookUp(instance, name); }

// NOLINTBEGIN(readability-identifier-naming): the loader's names
extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance owner, const char *name) {
  PFN_vkVoidFunction hook = findHook(name);
  return hook ? hook : lookUp(owner, name);
}

extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
  return reinterpret_cast<VkResult (*)(uint32_t *)>(dlsym(library(), __func__))(version);
}
// NOLINTEND(readability-identifier-naming)

} // namespace simulated
