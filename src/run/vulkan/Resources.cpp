#include "run/vulkan/Resources.h"

#include "run/plan/Format.h"

#include <cstring>

namespace spvrt::vulkan {
namespace {

using BufferUsage = vk::BufferUsageFlagBits;
using ImageUsage = vk::ImageUsageFlagBits;

const plan::Format &formatOf(const plan::Resource &resource) {
  const plan::Format *format = plan::findFormat(resource.format);
  if (!format)
    throw std::runtime_error(resource.name + " is used as texels, but has no format");
  return *format;
}

vk::raii::Sampler makeSampler(const Device &device, const plan::Sampler &sampler) {
  return {device.handle,
          {.magFilter = vk::Filter(sampler.magFilter),
           .minFilter = vk::Filter(sampler.minFilter),
           .mipmapMode = vk::SamplerMipmapMode(sampler.mipmapMode),
           .addressModeU = vk::SamplerAddressMode(sampler.addressModes[0]),
           .addressModeV = vk::SamplerAddressMode(sampler.addressModes[1]),
           .addressModeW = vk::SamplerAddressMode(sampler.addressModes[2]),
           .compareEnable = sampler.compare,
           .compareOp = vk::CompareOp(sampler.compareOp),
           .minLod = sampler.minLod,
           .maxLod = sampler.maxLod,
           .borderColor = vk::BorderColor(sampler.border),
           .unnormalizedCoordinates = sampler.unnormalized}};
}

} // namespace

Resources::Resources(Device &device, const plan::Plan &plan)
    : device(device), plan(plan), items(plan.resources.size()) {
  collectUsage();
  placeAddressable();
  for (uint32_t index = 0; index < items.size(); ++index) {
    Item &item = items[index];
    const plan::Resource &resource = plan.resources[index];
    if (!resource.addressable) {
      item.buffer = device.makeBuffer(resource.data.size() + resource.zeros,
                                      item.bufferUsage | BufferUsage::eTransferSrc |
                                          BufferUsage::eTransferDst);
      item.bytes = item.buffer.bytes;
    }
    std::copy(resource.data.begin(), resource.data.end(), item.bytes.begin());
    for (uint64_t place : resource.addresses) {
      if (place + 8 > resource.data.size())
        throw std::runtime_error("an address lies outside " + resource.name);
      uint64_t portable = plan::readBits(resource.data, place * 8, 64);
      plan::writeBits(item.bytes, place * 8, 64,
                      items.at(objectOf(portable)).address + offsetOf(portable));
    }
    if (item.imageUsage)
      makeImage(index);
  }
  for (const plan::Sampler &sampler : plan.samplers)
    samplers.push_back(makeSampler(device, sampler));
}

void Resources::collectUsage() {
  // By VkDescriptorType.
  const std::array<std::pair<vk::BufferUsageFlags, vk::ImageUsageFlags>, 11> usages{{
      {},
      {{}, ImageUsage::eSampled},
      {{}, ImageUsage::eSampled},
      {{}, ImageUsage::eStorage},
      {BufferUsage::eUniformTexelBuffer, {}},
      {BufferUsage::eStorageTexelBuffer, {}},
      {BufferUsage::eUniformBuffer, {}},
      {BufferUsage::eStorageBuffer, {}},
      {BufferUsage::eUniformBuffer, {}},
      {BufferUsage::eStorageBuffer, {}},
      {{}, ImageUsage::eInputAttachment | ImageUsage::eColorAttachment},
  }};
  auto use = [&](uint32_t index, vk::BufferUsageFlags asBuffer, vk::ImageUsageFlags asImage) {
    if (index != plan::kNone) {
      items.at(index).bufferUsage |= asBuffer;
      items.at(index).imageUsage |= asImage;
    }
  };
  for (const plan::Pipeline &pipeline : plan.pipelines) {
    for (const plan::Binding &binding : pipeline.bindings)
      for (const plan::Descriptor &element : binding.elements)
        use(element.resource, usages.at(binding.type).first, usages.at(binding.type).second);
    const plan::Graphics &graphics = pipeline.graphics;
    for (const plan::Attribute &attribute : graphics.attributes)
      use(attribute.resource, BufferUsage::eVertexBuffer, {});
    use(graphics.indices, BufferUsage::eIndexBuffer, {});
    for (const plan::Target &target : graphics.targets) {
      use(target.resource, {}, ImageUsage::eColorAttachment);
      use(target.resolve, {}, ImageUsage::eColorAttachment);
    }
    use(graphics.depthStencil.resource, {}, ImageUsage::eDepthStencilAttachment);
  }
  for (const plan::Step &step : plan.steps)
    if (step.kind == plan::Step::Kind::Clear)
      use(step.subject, {}, ImageUsage::eTransferDst);
}

void Resources::placeAddressable() {
  // Nothing checks the bounds of addresses, so small overruns get zeros to land in.
  constexpr size_t margin = 64 << 10, alignment = plan::kAddressAlignment;
  std::map<uint32_t, size_t> offsets;
  size_t size = margin;
  for (uint32_t index = 0; index < items.size(); ++index)
    if (plan.resources[index].addressable) {
      offsets[index] = size;
      size += (plan.resources[index].data.size() / alignment + 1) * alignment;
    }
  if (offsets.empty())
    return;
  if (!device.enabled.addresses)
    throw Lacking("the feature bufferDeviceAddress");
  const Buffer &arena = device.arena(size + margin + alignment);
  std::fill(arena.bytes.begin(), arena.bytes.end(), std::byte{0});
  size_t start = -arena.address % alignment;
  for (auto [index, offset] : offsets) {
    items[index].bytes = arena.bytes.subspan(start + offset, plan.resources[index].data.size());
    items[index].address = arena.address + start + offset;
  }
}

void Resources::makeImage(uint32_t index) {
  const plan::Resource &resource = plan.resources[index];
  const plan::Shape &shape = resource.shape;
  const plan::Format &format = formatOf(resource);
  Item &item = items[index];
  vk::ImageCreateInfo info{.imageType = vk::ImageType::e2D,
                           .format = vk::Format(resource.format),
                           .extent = {shape.width, shape.height, shape.depth},
                           .mipLevels = shape.levels,
                           .arrayLayers = shape.layers,
                           .samples = vk::SampleCountFlagBits(shape.samples),
                           .usage = item.imageUsage | ImageUsage::eTransferSrc |
                                    ImageUsage::eTransferDst};
  if (shape.view == VK_IMAGE_VIEW_TYPE_1D || shape.view == VK_IMAGE_VIEW_TYPE_1D_ARRAY)
    info.imageType = vk::ImageType::e1D;
  if (shape.view == VK_IMAGE_VIEW_TYPE_3D)
    info.imageType = vk::ImageType::e3D;
  if (shape.view == VK_IMAGE_VIEW_TYPE_CUBE || shape.view == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY)
    info.flags = vk::ImageCreateFlagBits::eCubeCompatible;
  if (shape.samples == 1 && resource.data.size() < shape.texelsBefore(shape.levels) * format.size)
    throw std::runtime_error(resource.name + " has fewer bytes than its texels need");

  std::string wanted = "images of the format " + std::string(format.name) + " for the usage " +
                       vk::to_string(item.imageUsage);
  try {
    vk::ImageFormatProperties most = device.physical.getImageFormatProperties(
        info.format, info.imageType, info.tiling, info.usage, info.flags);
    if (!(most.sampleCounts & info.samples))
      throw Lacking(wanted + " with " + std::to_string(shape.samples) + " samples");
    if (shape.width > most.maxExtent.width || shape.height > most.maxExtent.height ||
        shape.depth > most.maxExtent.depth || shape.layers > most.maxArrayLayers ||
        shape.levels > most.maxMipLevels)
      throw Lacking(wanted + " of the size asked for");
  } catch (const vk::FormatNotSupportedError &) {
    throw Lacking(wanted);
  }
  item.image = vk::raii::Image(device.handle, info);
  item.imageMemory = device.allocate(item.image.getMemoryRequirements(), {},
                                     vk::MemoryPropertyFlagBits::eDeviceLocal, false);
  item.image.bindMemory(*item.imageMemory, 0);
  if (format.isDepthOrStencil())
    item.planes = device.makeBuffer((shape.texelsBefore(shape.levels) + 4 * shape.levels) * 8,
                                    BufferUsage::eTransferSrc | BufferUsage::eTransferDst);
}

vk::ImageAspectFlags Resources::aspects(uint32_t index) const {
  using enum vk::ImageAspectFlagBits;
  const plan::Format &format = formatOf(plan.resources.at(index));
  if (!format.isDepthOrStencil())
    return eColor;
  return (format.find('D') ? eDepth : eNone) | (format.find('S') ? eStencil : eNone);
}

vk::BufferView Resources::texelView(uint32_t index) {
  const plan::Resource &resource = plan.resources.at(index);
  const plan::Format &format = formatOf(resource);
  vk::FormatFeatureFlags needed;
  if (items[index].bufferUsage & BufferUsage::eUniformTexelBuffer)
    needed |= vk::FormatFeatureFlagBits::eUniformTexelBuffer;
  if (items[index].bufferUsage & BufferUsage::eStorageTexelBuffer)
    needed |= vk::FormatFeatureFlagBits::eStorageTexelBuffer;
  auto offered = device.physical.getFormatProperties(vk::Format(resource.format)).bufferFeatures;
  if ((offered & needed) != needed)
    throw Lacking("texel buffers of the format " + std::string(format.name));
  size_t texels = resource.data.size() / format.size;
  device.checkLimit("maxTexelBufferElements", texels);
  return *bufferViews.emplace_back(device.handle,
                                   vk::BufferViewCreateInfo{.buffer = buffer(index),
                                                            .format = vk::Format(resource.format),
                                                            .range = texels * format.size});
}

vk::ImageView Resources::makeView(uint32_t index, vk::ImageViewType type,
                                  vk::ImageSubresourceRange range) {
  return *imageViews.emplace_back(
      device.handle, vk::ImageViewCreateInfo{.image = image(index),
                                             .viewType = type,
                                             .format = vk::Format(plan.resources[index].format),
                                             .subresourceRange = range});
}

vk::ImageView Resources::shaderView(uint32_t index, uint32_t baseLevel) {
  vk::ImageAspectFlags aspect = aspects(index);
  if (aspect & vk::ImageAspectFlagBits::eDepth)
    aspect = vk::ImageAspectFlagBits::eDepth;
  return makeView(index, vk::ImageViewType(plan.resources[index].shape.view),
                  {aspect, baseLevel, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS});
}

vk::ImageView Resources::attachmentView(uint32_t index, uint32_t level) {
  return makeView(index, vk::ImageViewType::e2D, {aspects(index), level, 1, 0, 1});
}

plan::Bytes Resources::contents(uint32_t index) const {
  plan::Bytes result(bytes(index).begin(), bytes(index).end());
  if (!device.enabled.addresses)
    return result;
  for (uint64_t bit = 0; bit + 64 <= result.size() * 8; bit += 32) {
    uint64_t value = plan::readBits(result, bit, 64);
    for (uint32_t target = 0; target < items.size(); ++target)
      if (uint64_t offset = value - items[target].address;
          items[target].address && offset <= items[target].bytes.size())
        plan::writeBits(result, bit, 64, portableAddress(target, offset));
  }
  return result;
}

} // namespace spvrt::vulkan
