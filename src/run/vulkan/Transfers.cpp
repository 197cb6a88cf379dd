// How the bytes of Resources move between the host, buffers and images.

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

void shufflePlanes(const plan::Resource &resource, plan::ByteSpan from, std::span<std::byte> to,
                   bool toPlanes) {
  uint32_t size = plan::findFormat(resource.format)->size;
  for (const Plane &plane : planesOf(resource)) {
    uint32_t bits = plane.component->bits;
    uint64_t first = resource.shape.texelsBefore(plane.level);
    for (uint64_t texel = resource.shape.level(plane.level).texels(); texel-- > 0;) {
      uint64_t joined = (first + texel) * size * 8 + plane.component->offset;
      uint64_t apart = (plane.offset + texel * plane.texelSize) * 8;
      plan::writeBits(to, toPlanes ? apart : joined, bits,
                      plan::readBits(from, toPlanes ? joined : apart, bits));
    }
  }
}

} // namespace

void Resources::stage() {
  vk::DeviceSize size = 0;
  for (uint32_t index = 0; index < items.size(); ++index) {
    const plan::Resource &resource = plan.resources[index];
    const plan::Format *format = plan::findFormat(resource.format);
    uint64_t texels = resource.shape.texelsBefore(resource.shape.levels);
    Item &item = items[index];
    item.isInPlanes = format && format->isDepthOrStencil() && resource.shape.samples == 1 &&
                      (format->components().size() > 1 || resource.shape.levels > 1) &&
                      resource.data.size() >= texels * format->size;
    if (item.isInPlanes && item.bufferUsage)
      throw Lacking("buffers of the format " + std::string(format->name));
    item.stagedAt = size;
    item.stagedSize = roundUp(
        resource.data.size() + (item.isInPlanes ? texels + 8 * uint64_t{resource.shape.levels} : 0),
        4);
    size += item.stagedSize;
  }
  using enum vk::BufferUsageFlagBits;
  staging = device.makeBuffer(size + 4, eTransferSrc | eTransferDst, Residence::Host);
  for (uint32_t index = 0; index < items.size(); ++index) {
    const plan::Resource &resource = plan.resources[index];
    std::span<std::byte> bytes = stagedBytes(index);
    size_t copied = items[index].isInPlanes ? 0 : resource.data.size();
    std::fill(std::copy_n(resource.data.bytes().begin(), copied, bytes.begin()), bytes.end(),
              std::byte{0});
    if (items[index].isInPlanes)
      shufflePlanes(resource, resource.data, bytes, true);
    for (uint64_t place : resource.addresses) {
      if (place + 8 > resource.data.size())
        throw std::runtime_error("an address lies outside " + resource.name);
      uint64_t portable = plan::readBits(resource.data, place * 8, 64);
      plan::writeBits(bytes, place * 8, 64,
                      items.at(objectOf(portable)).address + offsetOf(portable));
    }
  }
}

std::span<std::byte> Resources::stagedBytes(uint32_t index) const {
  return staging.bytes.subspan(items.at(index).stagedAt, items[index].stagedSize);
}

std::pair<vk::Buffer, vk::DeviceSize> Resources::placeOf(uint32_t index) const {
  if (vk::DeviceAddress address = items.at(index).address)
    return {*arena.handle, address - arena.address};
  return {buffer(index), 0};
}

void Resources::upload() {
  if (arenaSize(plan) != 0) {
    fullBarrier(commands); // An earlier execution of this submission has used the arena.
    commands.fillBuffer(*arena.handle, 0, VK_WHOLE_SIZE, 0);
    fullBarrier(commands);
  }
  for (uint32_t index = 0; index < items.size(); ++index) {
    const Item &item = items[index];
    auto [target, offset] = placeOf(index);
    if (item.stagedSize != 0)
      commands.copyBuffer(*staging.handle, target,
                          vk::BufferCopy{item.stagedAt, offset, item.stagedSize});
    if (!item.address)
      commands.fillBuffer(target, item.stagedSize, VK_WHOLE_SIZE, 0);
  }
  fullBarrier(commands);
}

void Resources::copy(uint32_t from, uint32_t to) {
  bool isInPlanes = items.at(from).isInPlanes || items.at(to).isInPlanes;
  if (isInPlanes && (plan.resources[from].format != plan.resources[to].format ||
                     items[from].stagedSize != items[to].stagedSize))
    throw Lacking("copies between depth images of different formats or sizes");
  auto [source, sourceOffset] = placeOf(from);
  auto [target, targetOffset] = placeOf(to);
  vk::DeviceSize size = isInPlanes ? items[to].stagedSize : std::min(sizeOf(from), sizeOf(to));
  if (from != to && size != 0)
    commands.copyBuffer(source, target, vk::BufferCopy{sourceOffset, targetOffset, size});
  fullBarrier(commands);
}

void Resources::download() {
  for (uint32_t index = 0; index < items.size(); ++index)
    if (const Item &item = items[index]; plan.resources[index].observed && item.stagedSize != 0) {
      auto [source, offset] = placeOf(index);
      commands.copyBuffer(source, *staging.handle,
                          vk::BufferCopy{offset, item.stagedAt, item.stagedSize});
    }
}

RawContents Resources::contents() const {
  RawContents all{std::vector<plan::Bytes>(items.size())};
  for (uint32_t index = 0; index < items.size(); ++index) {
    const plan::Resource &resource = plan.resources[index];
    all.addresses.push_back(items[index].address);
    if (!resource.observed)
      continue;
    plan::Bytes &result = all.bytes[index];
    plan::ByteSpan bytes = items[index].isInPlanes ? plan::ByteSpan(resource.data)
                                                   : stagedBytes(index).first(resource.data.size());
    result.assign(bytes.begin(), bytes.end());
    if (items[index].isInPlanes)
      shufflePlanes(resource, stagedBytes(index), result, false);
  }
  return all;
}

void Resources::transfer(uint32_t index, bool toImage) {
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
    if (resource.shape.samples > 1 && (all.aspectMask & vk::ImageAspectFlagBits::eColor))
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
  if (toImage)
    commands.copyBufferToImage(buffer(index), *item.image, general, regions);
  else
    commands.copyImageToBuffer(*item.image, general, buffer(index), regions);
}

void Resources::around(const std::set<uint32_t> &read, const std::set<uint32_t> &written,
                       const std::function<void()> &record) {
  std::set<uint32_t> all = read;
  all.insert(written.begin(), written.end());
  for (uint32_t index : all)
    transfer(index, true);
  if (!all.empty())
    fullBarrier(commands);
  record();
  fullBarrier(commands);
  for (uint32_t index : written)
    transfer(index, false);
  if (!written.empty())
    fullBarrier(commands);
}

} // namespace spvrt::vulkan
