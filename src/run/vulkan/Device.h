#pragma once

#include "run/vulkan/Features.h"
#include "run/vulkan/Scenes.h"

namespace spvrt::vulkan {

/// A logical device with one queue.
class Device {
public:
  Device(const vk::raii::PhysicalDevice &physical, const Features &features, Needs needs);
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;

  /// Starts the commands of a submission. The buffers and images of the last one must be gone.
  const vk::raii::CommandBuffer &begin();
  /// Runs the commands, and waits until the host can see what they wrote.
  void submit() const;

  // The memory of these lasts until the next `begin`.
  Buffer makeBuffer(size_t size, vk::BufferUsageFlags usage, Residence residence);
  vk::raii::Image makeImage(const vk::ImageCreateInfo &info);

  static constexpr vk::BufferUsageFlags kArenaUsage =
      vk::BufferUsageFlagBits::eShaderDeviceAddress | vk::BufferUsageFlagBits::eStorageBuffer |
      vk::BufferUsageFlagBits::eTransferSrc | vk::BufferUsageFlagBits::eTransferDst;
  /// Makes the arena at least so large. No recorded command may use it.
  void growArena(size_t size);

  /// Throws Lacking unless the limit called `name` is at least `value`.
  void checkLimit(const std::string &name, uint64_t value) const;

  const vk::raii::PhysicalDevice &physical;
  const Features &features;
  const Needs enabled;
  const vk::PhysicalDeviceLimits limits;
  const uint32_t queueFamily;
  const vk::raii::Device handle;

private:
  vk::raii::Queue queue;
  vk::raii::CommandPool pool;
  vk::raii::CommandBuffer commands;
  MemoryPool memory, addressedMemory, arenaMemory;

public:
  /// Holds the resources that shaders reach by address. It stays in place from one execution to the
  /// next, so that a shader which computes with addresses repeats its results.
  Buffer arena;
  Scenes scenes{*this};
};

/// Makes all that was written before visible to all that comes after.
void fullBarrier(const vk::raii::CommandBuffer &commands);

} // namespace spvrt::vulkan
