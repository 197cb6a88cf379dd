#pragma once

#include "run/vulkan/Features.h"

#include <functional>

namespace spvrt::vulkan {

/// A buffer in memory that the host has mapped, and need not flush.
struct Buffer {
  vk::raii::DeviceMemory memory = nullptr;
  vk::raii::Buffer buffer = nullptr;
  std::span<std::byte> bytes;
  vk::DeviceAddress address = 0;
};

/// A logical device with one queue.
class Device {
public:
  Device(const vk::raii::PhysicalDevice &physical, const Features &features, Needs needs);

  Buffer makeBuffer(size_t size, vk::BufferUsageFlags usage) const;
  vk::raii::DeviceMemory allocate(const vk::MemoryRequirements &requirements,
                                  vk::MemoryPropertyFlags required,
                                  vk::MemoryPropertyFlags preferred, bool addressable) const;

  /// The memory for resources that shaders reach by address. It stays in place from one execution
  /// to the next, so that a shader which computes with addresses repeats its results.
  const Buffer &arena(size_t size);

  /// Records commands, runs them, and waits until the host can see what they wrote.
  void submit(const std::function<void(const vk::raii::CommandBuffer &)> &record) const;

  /// Throws Lacking unless the limit called `name` is at least `value`.
  void checkLimit(const std::string &name, uint64_t value) const;

  const vk::raii::PhysicalDevice &physical;
  const Features &features;
  const Needs enabled;
  const vk::PhysicalDeviceLimits limits;
  vk::raii::Device handle = nullptr;

private:
  vk::raii::Queue queue = nullptr;
  vk::raii::CommandPool pool = nullptr;
  Buffer addressed;
};

/// Makes all that was written before visible to all that comes after.
void fullBarrier(const vk::raii::CommandBuffer &commands);

} // namespace spvrt::vulkan
