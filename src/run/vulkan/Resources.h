#pragma once

#include "run/vulkan/Addresses.h"
#include "run/vulkan/Device.h"

#include <deque>
#include <functional>

namespace spvrt::vulkan {

/// The resources of one execution, and the commands that move their bytes.
///
/// A resource's bytes live in a buffer on the device, which is filled from a staging buffer at the
/// start and read back at the end. Where a step needs it as an image, the bytes are copied to the
/// image before the step and back after it. Images stay in the general layout.
class Resources {
public:
  /// The addressable resources are put into `arena`, which must have `arenaSize(plan)` bytes.
  Resources(Device &device, const vk::raii::CommandBuffer &commands, const plan::Plan &plan,
            const Buffer &arena);
  static size_t arenaSize(const plan::Plan &plan);

  vk::Buffer buffer(uint32_t index) const { return *items.at(index).buffer.handle; }
  vk::Image image(uint32_t index) const { return *items.at(index).image; }
  vk::Sampler sampler(uint32_t index) const { return *samplers.at(index); }
  size_t sizeOf(uint32_t index) const;
  /// What a resource starts with, with the device's addresses.
  std::span<std::byte> stagedBytes(uint32_t index) const;
  vk::ImageAspectFlags aspects(uint32_t index) const;

  // Views live as long as this object.
  vk::BufferView texelView(uint32_t index);
  vk::ImageView shaderView(uint32_t index, uint32_t baseLevel);
  vk::ImageView attachmentView(uint32_t index, uint32_t level);

  // These record commands.
  void upload();
  /// Calls `record`. The images `read` are up to date before its commands, and so are those
  /// `written`, whose bytes are up to date after them.
  void around(const std::set<uint32_t> &read, const std::set<uint32_t> &written,
              const std::function<void()> &record);
  void copy(uint32_t from, uint32_t to);
  void download();

  /// After the submission.
  RawContents contents() const;

  Device &device;
  const vk::raii::CommandBuffer &commands;
  const plan::Plan &plan;

private:
  struct Item {
    vk::BufferUsageFlags bufferUsage;
    vk::ImageUsageFlags imageUsage;
    /// Null for a resource in the arena.
    Buffer buffer;
    vk::DeviceAddress address = 0;
    vk::raii::Image image = nullptr;
    /// Its part of the staging buffer.
    vk::DeviceSize stagedAt = 0, stagedSize = 0;
    /// Copies to an image need depth and stencil apart, so that is how the device holds them.
    bool isInPlanes = false;
    bool hasLayout = false;
  };

  void collectUsage();
  void makeImage(uint32_t index);
  vk::ImageView makeView(uint32_t index, vk::ImageViewType type, vk::ImageSubresourceRange range);
  /// Makes the staging buffer, and fills it.
  void stage();
  /// The buffer that holds a resource on the device, and its offset there.
  std::pair<vk::Buffer, vk::DeviceSize> placeOf(uint32_t index) const;
  void transfer(uint32_t index, bool toImage);

  const Buffer &arena;
  std::vector<Item> items;
  Buffer staging;
  std::vector<vk::raii::Sampler> samplers;
  std::deque<vk::raii::BufferView> bufferViews;
  std::deque<vk::raii::ImageView> imageViews;
};

} // namespace spvrt::vulkan
