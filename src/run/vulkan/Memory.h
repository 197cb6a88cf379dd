#pragma once

#include "run/vulkan/Vulkan.h"

#include <deque>
#include <span>

namespace spvrt::vulkan {

/// Where memory lies: where the device reads it fastest, or where the host can map it.
enum class Residence : uint8_t { Device, Host };

struct Buffer {
  vk::raii::Buffer handle = nullptr;
  vk::DeviceSize size = 0;
  /// For `Residence::Host`.
  std::span<std::byte> bytes;
  /// In addressable memory.
  vk::DeviceAddress address = 0;
};

/// Hands out pieces of a few large allocations, and takes them all back at once.
class MemoryPool {
public:
  /// With `isAddressable`, shaders may reach its buffers by address.
  MemoryPool(const vk::raii::Device &device, const vk::PhysicalDeviceMemoryProperties &properties,
             bool isAddressable)
      : device(device), properties(properties), isAddressable(isAddressable) {}

  struct Piece {
    vk::DeviceMemory memory;
    vk::DeviceSize offset;
    /// For `Residence::Host`. It needs no flushing.
    std::byte *mapped;
  };
  Piece take(const vk::MemoryRequirements &requirements, Residence residence, bool isImage);
  Buffer makeBuffer(size_t size, vk::BufferUsageFlags usage, Residence residence);
  /// Nothing may be bound to its pieces any more.
  void takeBack();

private:
  struct Block {
    vk::raii::DeviceMemory memory;
    uint32_t type;
    Residence residence;
    /// Images and buffers lie apart, so that bufferImageGranularity does not matter.
    bool isImage;
    vk::DeviceSize size, used = 0;
    std::byte *mapped = nullptr;
  };
  uint32_t chooseType(uint32_t allowed, Residence residence) const;

  const vk::raii::Device &device;
  vk::PhysicalDeviceMemoryProperties properties;
  bool isAddressable;
  std::deque<Block> blocks;
};

} // namespace spvrt::vulkan
