// How Resources keeps images and their bytes in step.

#include "run/plan/Format.h"
#include "run/vulkan/Resources.h"

namespace spvrt::vulkan {
namespace {

/// One level of one aspect, as a copy lays it out.
struct Plane {
  vk::ImageAspectFlags aspect;
  uint32_t level;
  /// Null for color.
  const plan::Component *component;
  uint64_t offset;
  uint32_t texelSize;
};

std::vector<Plane> planesOf(const plan::Resource &resource) {
  using enum vk::ImageAspectFlagBits;
  const plan::Format &format = *plan::findFormat(resource.format);
  std::vector<Plane> planes;
  uint64_t offset = 0;
  for (uint32_t level = 0; level < resource.shape.levels; ++level) {
    uint64_t texels = resource.shape.level(level).texels();
    if (!format.isDepthOrStencil()) {
      planes.push_back({eColor, level, nullptr, offset, format.size});
      offset += texels * format.size;
      continue;
    }
    for (const plan::Component &component : format.components()) {
      uint32_t size = component.bits == 24 ? 4 : component.bits / 8;
      planes.push_back(
          {component.name == 'D' ? eDepth : eStencil, level, &component, offset, size});
      offset += (texels * size + 3) / 4 * 4;
    }
  }
  return planes;
}

} // namespace

void Resources::shufflePlanes(uint32_t index, bool toPlanes) {
  const plan::Resource &resource = plan.resources[index];
  Item &item = items[index];
  if (item.planes.bytes.empty() || resource.shape.samples > 1)
    return;
  uint32_t size = plan::findFormat(resource.format)->size;
  for (const Plane &plane : planesOf(resource)) {
    uint32_t bits = plane.component->bits;
    uint64_t first = resource.shape.texelsBefore(plane.level);
    for (uint64_t texel = resource.shape.level(plane.level).texels(); texel-- > 0;) {
      uint64_t joined = (first + texel) * size * 8 + plane.component->offset;
      uint64_t apart = (plane.offset + texel * plane.texelSize) * 8;
      if (toPlanes)
        plan::writeBits(item.planes.bytes, apart, bits, plan::readBits(item.bytes, joined, bits));
      else
        plan::writeBits(item.bytes, joined, bits, plan::readBits(item.planes.bytes, apart, bits));
    }
  }
}

void Resources::transfer(const vk::raii::CommandBuffer &commands, uint32_t index, bool toImage) {
  constexpr vk::ImageLayout general = vk::ImageLayout::eGeneral;
  const plan::Resource &resource = plan.resources[index];
  Item &item = items[index];
  if (!std::exchange(item.hasLayout, true)) {
    vk::ImageSubresourceRange all{aspects(index), 0, resource.shape.levels, 0,
                                  resource.shape.layers};
    commands.pipelineBarrier(
        vk::PipelineStageFlagBits::eTopOfPipe, vk::PipelineStageFlagBits::eTransfer, {}, {}, {},
        vk::ImageMemoryBarrier{.dstAccessMask = vk::AccessFlagBits::eTransferWrite,
                               .newLayout = general,
                               .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                               .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                               .image = *item.image,
                               .subresourceRange = all});
    if (resource.shape.samples > 1 && item.planes.bytes.empty())
      commands.clearColorImage(*item.image, general, vk::ClearColorValue{}, all);
    else if (resource.shape.samples > 1)
      commands.clearDepthStencilImage(*item.image, general, {}, all);
  }
  if (resource.shape.samples > 1)
    return;

  std::vector<vk::BufferImageCopy> regions;
  for (const Plane &plane : planesOf(resource)) {
    plan::Shape shape = resource.shape.level(plane.level);
    regions.push_back({.bufferOffset = plane.offset,
                       .imageSubresource = {plane.aspect, plane.level, 0, shape.layers},
                       .imageExtent = {shape.width, shape.height, shape.depth}});
  }
  vk::Buffer other = item.planes.bytes.empty() ? buffer(index) : *item.planes.buffer;
  if (toImage)
    commands.copyBufferToImage(other, *item.image, general, regions);
  else
    commands.copyImageToBuffer(*item.image, general, other, regions);
}

void Resources::run(const std::set<uint32_t> &read, const std::set<uint32_t> &written,
                    const std::function<void(const vk::raii::CommandBuffer &)> &record) {
  std::set<uint32_t> all = read;
  all.insert(written.begin(), written.end());
  for (uint32_t index : all)
    shufflePlanes(index, true);
  device.submit([&](const vk::raii::CommandBuffer &commands) {
    for (uint32_t index : all)
      transfer(commands, index, true);
    fullBarrier(commands);
    record(commands);
    fullBarrier(commands);
    for (uint32_t index : written)
      transfer(commands, index, false);
  });
  for (uint32_t index : written)
    shufflePlanes(index, false);
}

} // namespace spvrt::vulkan
