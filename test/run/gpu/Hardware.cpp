// How a shared discrete GPU differs from a driver for the CPU.

#include "Driver.h"

#include <atomic>
#include <chrono>
#include <cstring>
#include <set>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

namespace simulated {
namespace {

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

/// What all processes share. counters.py reads it, in this order.
struct State {
  std::atomic<uint64_t> devices, allocations, submissions, launches;
  /// Submissions that found the queue in another process's use.
  std::atomic<uint64_t> collisions;
  /// Buffers for shaders that were bound to the host's memory.
  std::atomic<uint64_t> hostBuffers;
  std::atomic<uint64_t> losses, stalls;
  /// The losses through a fault of a shader, and those through the watchdog.
  std::atomic<uint64_t> faults, resets;
  /// The time of the longest submission, as the watchdog counts it.
  std::atomic<uint64_t> longestMs;
  /// Since the last of each.
  std::atomic<uint64_t> sinceLoss, sinceStall;
  std::atomic<Clock::rep> busyUntil;
};

int stateFile() {
  static int file = open(std::getenv("SIMULATED_GPU_STATE"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  return file;
}

State &state() {
  static void *memory =
      ftruncate(stateFile(), sizeof(State)) == 0
          ? mmap(nullptr, sizeof(State), PROT_READ | PROT_WRITE, MAP_SHARED, stateFile(), 0)
          : nullptr;
  return *static_cast<State *>(memory);
}

enum MemoryType : uint8_t { DeviceLocal, HostVisible };

/// The count of losses when each device was created.
std::map<VkDevice, uint64_t> births;
std::map<VkQueue, VkDevice> owners;
std::set<VkDeviceMemory> hostMemory;
std::set<VkBuffer> shaderBuffers;
uint64_t ownSubmissions = 0;

void describe(VkPhysicalDeviceProperties &properties) {
  properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  std::string_view name = "Simulated GPU";
  properties.deviceName[name.copy(properties.deviceName, name.size())] = 0;
}

void getProperties2(VkPhysicalDevice physical, VkPhysicalDeviceProperties2 *properties) {
  REAL(vkGetPhysicalDeviceProperties2)(physical, properties);
  describe(properties->properties);
  // Each state file is a GPU of its own.
  size_t hash = std::hash<std::string_view>()(std::getenv("SIMULATED_GPU_STATE"));
  for (auto *next = static_cast<VkBaseOutStructure *>(properties->pNext); next;
       next = next->pNext) {
    describeSubgroups(*next);
    if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES)
      std::memcpy(reinterpret_cast<VkPhysicalDeviceIDProperties *>(next)->deviceUUID, &hash,
                  sizeof hash);
  }
}

void getMemoryProperties(VkPhysicalDevice, VkPhysicalDeviceMemoryProperties *memory) {
  *memory = {
      .memoryTypeCount = 2,
      .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
                      {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                           VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                       1}},
      .memoryHeapCount = 2,
      .memoryHeaps = {{4ULL << 30, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {4ULL << 30, 0}}};
}

VkResult createDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                      const VkAllocationCallbacks *allocator, VkDevice *device) {
  std::this_thread::sleep_for(milliseconds(setting("CREATE_MS")));
  ++state().devices;
  VkResult result = REAL(vkCreateDevice)(physical, info, allocator, device);
  births[*device] = state().losses;
  return result;
}

bool isAddressable(const VkMemoryAllocateInfo &info) {
  const auto *flags = static_cast<const VkMemoryAllocateFlagsInfo *>(info.pNext);
  return flags && flags->sType == VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO &&
         (flags->flags & VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
}

VkResult allocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                        const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
  VkMemoryAllocateInfo only = *info;
  only.memoryTypeIndex = 0;
  VkImportMemoryHostPointerInfoEXT low{
      .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
      .pNext = info->pNext,
      .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT};
  if (setting("ADDRESSES_FROM") != 0 && isAddressable(*info)) {
    low.pHostPointer = mapLowMemory(info->allocationSize);
    if (!low.pHostPointer)
      return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    only.pNext = &low;
  }
  VkResult result = REAL(vkAllocateMemory)(device, &only, allocator, memory);
  ++state().allocations;
  hostMemory.erase(*memory);
  if (info->memoryTypeIndex == HostVisible)
    hostMemory.insert(*memory);
  return result;
}

VkResult createBuffer(VkDevice device, const VkBufferCreateInfo *info,
                      const VkAllocationCallbacks *allocator, VkBuffer *buffer) {
  VkResult result = REAL(vkCreateBuffer)(device, info, allocator, buffer);
  shaderBuffers.erase(*buffer);
  if (info->usage & (VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT))
    shaderBuffers.insert(*buffer);
  return result;
}

/// Whether it is time for the next of some event.
bool isDue(std::atomic<uint64_t> &since, const char *period) {
  // The faults are passing ones: they spare the first submissions of a process that has started
  // anew.
  constexpr uint64_t kSpared = 4;
  if (setting(period) == 0 || ++since < setting(period) || ownSubmissions <= kSpared)
    return false;
  since = 0;
  return true;
}

VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence) {
  State &gpu = state();
  ++gpu.submissions;
  ++ownSubmissions;
  if (flock(stateFile(), LOCK_EX | LOCK_NB) != 0) {
    ++gpu.collisions;
    flock(stateFile(), LOCK_EX);
  }
  Clock::time_point start =
      std::max(Clock::now(), Clock::time_point(Clock::duration(gpu.busyUntil)));
  bool stalls = isDue(gpu.sinceStall, "STALL_EVERY");
  gpu.stalls += stalls;
  uint64_t delay = setting(stalls ? "STALL_MS" : "SUBMIT_MS");
  Clock::time_point end = start + milliseconds(delay);
  gpu.busyUntil = end.time_since_epoch().count();
  std::this_thread::sleep_until(end);
  gpu.losses += setting("BROKEN") || isDue(gpu.sinceLoss, "LOSE_EVERY");
  VkResult result = VK_ERROR_DEVICE_LOST;
  if (births[owners[queue]] == gpu.losses) {
    // The time of the processor does not depend on what else the machine is doing.
    std::clock_t ticks = std::clock();
    result = REAL(vkQueueSubmit)(queue, count, infos, fence);
    REAL(vkQueueWaitIdle)(queue);
    uint64_t taken = delay + (std::clock() - ticks) * 1000 / CLOCKS_PER_SEC;
    gpu.longestMs = std::max<uint64_t>(gpu.longestMs, taken);
    bool isReset = setting("WATCHDOG_MS") != 0 && taken > setting("WATCHDOG_MS");
    bool hasFaulted = takeFault();
    gpu.resets += isReset;
    gpu.faults += hasFaulted;
    if (isReset || hasFaulted) {
      ++gpu.losses;
      result = VK_ERROR_DEVICE_LOST;
    }
  }
  flock(stateFile(), LOCK_UN);
  return result;
}

} // namespace

const Hooks &hardwareHooks() {
  static const Hooks hooks{
      HOOK(vkGetPhysicalDeviceProperties, ([](auto physical, auto *properties) {
             REAL(vkGetPhysicalDeviceProperties)(physical, properties);
             describe(*properties);
           })),
      HOOK(vkGetPhysicalDeviceProperties2, getProperties2),
      HOOK(vkGetPhysicalDeviceMemoryProperties, getMemoryProperties),
      HOOK(vkCreateDevice, createDevice),
      HOOK(vkGetDeviceQueue, ([](auto device, auto family, auto index, auto *queue) {
             REAL(vkGetDeviceQueue)(device, family, index, queue);
             owners[*queue] = device;
           })),
      HOOK(vkGetBufferMemoryRequirements, ([](auto device, auto buffer, auto *requirements) {
             REAL(vkGetBufferMemoryRequirements)(device, buffer, requirements);
             requirements->memoryTypeBits = 1 << DeviceLocal | 1 << HostVisible;
           })),
      HOOK(vkAllocateMemory, allocateMemory),
      HOOK(vkMapMemory, ([](auto device, auto memory, auto... rest) {
             return hostMemory.contains(memory) ? REAL(vkMapMemory)(device, memory, rest...)
                                                : VK_ERROR_MEMORY_MAP_FAILED;
           })),
      HOOK(vkCreateBuffer, createBuffer),
      HOOK(vkBindBufferMemory, ([](auto device, auto buffer, auto memory, auto offset) {
             state().hostBuffers += shaderBuffers.contains(buffer) && hostMemory.contains(memory);
             return REAL(vkBindBufferMemory)(device, buffer, memory, offset);
           })),
      HOOK(vkCmdBindPipeline, ([](auto... arguments) {
             ++state().launches;
             REAL(vkCmdBindPipeline)(arguments...);
           })),
      HOOK(vkQueueSubmit, submit),
  };
  return hooks;
}

} // namespace simulated
