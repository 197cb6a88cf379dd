#pragma once

#include "run/vulkan/Device.h"

#include <deque>

namespace spvrt::vulkan {

/// The resources of one execution.
///
/// A resource's bytes live in its buffer. Where a step needs it as an image, the bytes are copied
/// to the image before the step and back after it. Images stay in the general layout.
class Resources {
public:
  Resources(Device &device, const plan::Plan &plan);

  vk::Buffer buffer(uint32_t index) const { return *items.at(index).buffer.buffer; }
  vk::Image image(uint32_t index) const { return *items.at(index).image; }
  vk::Sampler sampler(uint32_t index) const { return *samplers.at(index); }
  std::span<std::byte> bytes(uint32_t index) const { return items.at(index).bytes; }
  vk::ImageAspectFlags aspects(uint32_t index) const;

  // Views live as long as this object.
  vk::BufferView texelView(uint32_t index);
  vk::ImageView shaderView(uint32_t index, uint32_t baseLevel);
  vk::ImageView attachmentView(uint32_t index, uint32_t level);

  /// Records commands. The images `read` are up to date before them, and so are those `written`,
  /// whose bytes are up to date after them.
  void run(const std::set<uint32_t> &read, const std::set<uint32_t> &written,
           const std::function<void(const vk::raii::CommandBuffer &)> &record);

  /// The bytes of a resource, with portable addresses.
  plan::Bytes contents(uint32_t index) const;

private:
  struct Item {
    vk::BufferUsageFlags bufferUsage;
    vk::ImageUsageFlags imageUsage;
    Buffer buffer;
    std::span<std::byte> bytes;
    vk::DeviceAddress address = 0;
    vk::raii::DeviceMemory imageMemory = nullptr;
    vk::raii::Image image = nullptr;
    /// Copies of depth and stencil need them apart.
    Buffer planes;
    bool hasLayout = false;
  };

  void collectUsage();
  void placeAddressable();
  void makeImage(uint32_t index);
  vk::ImageView makeView(uint32_t index, vk::ImageViewType type, vk::ImageSubresourceRange range);
  void transfer(const vk::raii::CommandBuffer &commands, uint32_t index, bool toImage);
  void shufflePlanes(uint32_t index, bool toPlanes);

  Device &device;
  const plan::Plan &plan;
  std::vector<Item> items;
  std::vector<vk::raii::Sampler> samplers;
  std::deque<vk::raii::BufferView> bufferViews;
  std::deque<vk::raii::ImageView> imageViews;
};

} // namespace spvrt::vulkan
