// Joins the loader's chains of layers, and hands out the functions that the layer intercepts.

#include "Layer.h"

#include <pthread.h>

namespace spvrt::layer {
namespace {

/// The loader's list of the layers below. Each layer takes itself off, so it may be written.
template <typename Info>
Info *findLinks(const void *chain, VkStructureType type) {
  const Info *info = findInChain<Info>(chain, type);
  while (info && info->function != VK_LAYER_LINK_INFO)
    info = findInChain<Info>(info->pNext, type);
  return const_cast<Info *>(info);
}

Instance instanceOf(void *dispatchable) {
  std::scoped_lock lock(state().mutex);
  auto found = state().instances.find(keyOf(dispatchable));
  return found == state().instances.end() ? Instance() : found->second;
}

VkResult VKAPI_CALL createInstance(const VkInstanceCreateInfo *info,
                                   const VkAllocationCallbacks *allocator, VkInstance *instance) {
  auto *links = findLinks<VkLayerInstanceCreateInfo>(info->pNext,
                                                     VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  if (!links)
    return VK_ERROR_INITIALIZATION_FAILED;
  PFN_vkGetInstanceProcAddr getProcAddr = links->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  links->u.pLayerInfo = links->u.pLayerInfo->pNext;
  VkResult result = reinterpret_cast<PFN_vkCreateInstance>(
      getProcAddr(nullptr, "vkCreateInstance"))(info, allocator, instance);
  if (result == VK_SUCCESS) {
    std::scoped_lock lock(state().mutex);
    state().instances[keyOf(*instance)] = {*instance, getProcAddr};
  }
  return result;
}

void VKAPI_CALL destroyDevice(VkDevice device, const VkAllocationCallbacks *allocator) {
  if (!device)
    return;
  auto *next = nextOf(device, destroyDevice);
  withDevice(device, [&](Device &) { state().devices.erase(keyOf(device)); });
  next(device, allocator);
}

/// Commands cost the program time, and matter only to a capture.
std::vector<Hook> activeHooks() {
  const Recorder &recorder = state().recorder;
  std::vector<Hook> hooks{SPVRT_HOOK(vkDestroyDevice, destroyDevice)};
  if (recorder.isSaving() || recorder.isReplacing())
    hooks.insert(hooks.end(), shaderHooks().begin(), shaderHooks().end());
  if (recorder.isSaving())
    hooks.insert(hooks.end(), commandHooks().begin(), commandHooks().end());
  return hooks;
}

VkResult VKAPI_CALL createDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkDevice *handle) {
  auto *links =
      findLinks<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  if (!links)
    return VK_ERROR_INITIALIZATION_FAILED;
  const VkLayerDeviceLink &link = *links->u.pLayerInfo;
  links->u.pLayerInfo = link.pNext;
  VkResult result = reinterpret_cast<PFN_vkCreateDevice>(link.pfnNextGetInstanceProcAddr(
      instanceOf(physical).handle, "vkCreateDevice"))(physical, info, allocator, handle);
  if (result != VK_SUCCESS)
    return result;
  Device device{link.pfnNextGetDeviceProcAddr};
  for (const Hook &hook : activeHooks())
    device.next[hook.function] = device.getProcAddr(*handle, hook.name);
  std::scoped_lock lock(state().mutex);
  state().devices[keyOf(*handle)] = std::move(device);
  return result;
}

PFN_vkVoidFunction VKAPI_CALL getDeviceProcAddr(VkDevice handle, const char *name) {
  if (std::string_view(name) == "vkGetDeviceProcAddr")
    return reinterpret_cast<PFN_vkVoidFunction>(getDeviceProcAddr);
  PFN_vkGetDeviceProcAddr getNext = nullptr;
  withDevice(handle, [&](Device &device) { getNext = device.getProcAddr; });
  // A program may tell by a null result that the device lacks a function.
  PFN_vkVoidFunction next = getNext ? getNext(handle, name) : nullptr;
  for (const Hook &hook : activeHooks())
    if (next && std::string_view(name) == hook.name)
      return hook.function;
  return next;
}

PFN_vkVoidFunction VKAPI_CALL getInstanceProcAddr(VkInstance handle, const char *name) {
  for (const Hook &hook :
       {SPVRT_HOOK(vkGetInstanceProcAddr, getInstanceProcAddr),
        SPVRT_HOOK(vkGetDeviceProcAddr, getDeviceProcAddr),
        SPVRT_HOOK(vkCreateInstance, createInstance), SPVRT_HOOK(vkCreateDevice, createDevice)})
    if (std::string_view(name) == hook.name)
      return hook.function;
  Instance instance = handle ? instanceOf(handle) : Instance();
  return instance.getProcAddr ? instance.getProcAddr(handle, name) : nullptr;
}

} // namespace

State &state() {
  static State *only = [] {
    // A child must not inherit the mutex while another thread holds it.
    auto unlock = [] { state().mutex.unlock(); };
    auto *made = new State;
    pthread_atfork([] { state().mutex.lock(); }, unlock, unlock);
    return made;
  }();
  return *only;
}

} // namespace spvrt::layer

extern "C" [[gnu::visibility("default")]] VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
  constexpr uint32_t kVersion = 2;
  if (pVersionStruct->loaderLayerInterfaceVersion < kVersion)
    return VK_ERROR_INITIALIZATION_FAILED;
  pVersionStruct->loaderLayerInterfaceVersion = kVersion;
  pVersionStruct->pfnGetInstanceProcAddr = spvrt::layer::getInstanceProcAddr;
  pVersionStruct->pfnGetDeviceProcAddr = spvrt::layer::getDeviceProcAddr;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
