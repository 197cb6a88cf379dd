#include "run/vulkan/Resources.h"

#include "run/plan/Format.h"

namespace spvrt::vulkan {
namespace {

using BufferUsage = vk::BufferUsageFlagBits;
using ImageUsage = vk::ImageUsageFlagBits;

/// An instrumented copy checks only where an access starts, so the rest of it gets zeros to land
/// in.
constexpr size_t kArenaMargin = 64 << 10;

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

Resources::Resources(Device &device, const vk::raii::CommandBuffer &commands,
                     const plan::Plan &plan, const Buffer &arena)
    : device(device), commands(commands), plan(plan), arena(arena), items(plan.resources.size()) {
  collectUsage();
  vk::DeviceAddress next = roundUp(arena.address + kArenaMargin, plan::kAddressAlignment);
  for (uint32_t index = 0; index < items.size(); ++index) {
    if (plan.resources[index].addressable)
      items[index].address = std::exchange(next, next + plan::addressSpan(plan.resources[index]));
    if (items[index].imageUsage)
      makeImage(index);
  }
  stage();
  for (uint32_t index = 0; index < items.size(); ++index)
    // Drivers may round a range up before they check bounds, so no stale bytes lie behind it.
    if (Item &item = items[index]; !item.address)
      item.buffer = device.makeBuffer(roundUp(std::max(sizeOf(index), item.stagedSize) + 1, 256),
                                      item.bufferUsage | BufferUsage::eTransferSrc |
                                          BufferUsage::eTransferDst,
                                      Residence::Device);
  for (const plan::Sampler &sampler : plan.samplers)
    samplers.push_back(makeSampler(device, sampler));
}

size_t Resources::arenaSize(const plan::Plan &plan) {
  size_t size = 0;
  for (const plan::Resource &resource : plan.resources)
    size += resource.addressable ? plan::addressSpan(resource) : 0;
  return size == 0 ? 0 : size + 2 * kArenaMargin + plan::kAddressAlignment;
}

size_t Resources::sizeOf(uint32_t index) const {
  return plan.resources.at(index).data.size() + plan.resources[index].zeros;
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
        if (binding.type != VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR)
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
  if (resource.atomic && !(device.physical.getFormatProperties(info.format).optimalTilingFeatures &
                           vk::FormatFeatureFlagBits::eStorageImageAtomic))
    throw Lacking("atomic operations on images of the format " + std::string(format.name));
  item.image = device.makeImage(info);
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
  if (resource.atomic)
    needed |= vk::FormatFeatureFlagBits::eStorageTexelBufferAtomic;
  auto offered = device.physical.getFormatProperties(vk::Format(resource.format)).bufferFeatures;
  if ((offered & needed) != needed)
    throw Lacking("texel buffers of the format " + std::string(format.name) +
                  (resource.atomic ? " with atomic operations" : ""));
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

} // namespace spvrt::vulkan
