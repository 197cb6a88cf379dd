#include "run/search/Images.h"

#include "run/harness/Images.h"
#include "run/plan/Format.h"

#include <algorithm>
#include <bit>

namespace spvrt::search {
namespace {

using harness::Filler;

/// Of all large images of a launch together. A cube of 128 texels a side fits.
constexpr uint64_t kMostTexels = 1 << 17;

void reshape(plan::Shape &shape, run::ImageSize size, bool isSampled, uint64_t mostTexels,
             Filler &random) {
  bool isCube =
      shape.view == VK_IMAGE_VIEW_TYPE_CUBE || shape.view == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  bool isLine = shape.view == VK_IMAGE_VIEW_TYPE_1D || shape.view == VK_IMAGE_VIEW_TYPE_1D_ARRAY;
  if (shape.layers > 1 && shape.view != VK_IMAGE_VIEW_TYPE_CUBE && random.percent(50))
    shape.layers = isCube ? 6 * (1 + random.below(3)) : 1 + random.below(12);
  if (shape.depth > 1 && random.percent(50))
    shape.depth = 1 + random.below(12);
  // Every device allows 256 texels along the axes of a volume.
  uint32_t longest = shape.view == VK_IMAGE_VIEW_TYPE_3D ? 256 : UINT32_MAX;
  shape.width = std::min(isLine || isCube ? std::ranges::max(size) : size[0], longest);
  shape.height = isLine ? 1 : isCube ? shape.width : std::min(size[1], longest);
  while (shape.texels() > mostTexels && std::max(shape.width, shape.height) > 32) {
    shape.width = (shape.width + 1) / 2;
    shape.height = (shape.height + 1) / 2;
  }
  if (!isSampled)
    return;
  shape.levels = std::bit_width(std::max({shape.width, shape.height, shape.depth}));
  if (random.percent(15))
    shape.levels = 1 + random.below(shape.levels);
}

} // namespace

void swapAddressModes(plan::Plan &plan) {
  for (plan::Sampler &sampler : plan.samplers)
    for (VkSamplerAddressMode &mode : sampler.addressModes)
      mode = mode == VK_SAMPLER_ADDRESS_MODE_REPEAT ? VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT
                                                    : VK_SAMPLER_ADDRESS_MODE_REPEAT;
}

void varySamplers(plan::Plan &plan, Filler &random) {
  constexpr std::array kModes{
      VK_SAMPLER_ADDRESS_MODE_REPEAT, VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
      VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER};
  for (plan::Sampler &sampler : plan.samplers) {
    // The border color suits only floats, and only they can be filtered.
    bool isOfFloats = sampler.magFilter == VK_FILTER_LINEAR;
    bool isMixed = random.percent(20);
    VkSamplerAddressMode mode = kModes[random.below(kModes.size() - !isOfFloats)];
    for (VkSamplerAddressMode &own : sampler.addressModes)
      own = isMixed ? kModes[random.below(kModes.size() - 1)] : mode;
    if (isOfFloats && random.percent(30))
      sampler.magFilter = sampler.minFilter = VK_FILTER_NEAREST;
    if (isOfFloats && random.percent(30))
      sampler.mipmapMode = VK_SAMPLER_MIPMAP_MODE_NEAREST;
    if (sampler.compare && random.percent(40))
      sampler.compareOp = VK_COMPARE_OP_GREATER_OR_EQUAL;
  }
}

void varyImages(plan::Plan &plan, run::ImageSize common, Filler &random) {
  std::map<uint32_t, VkDescriptorType> images;
  for (const plan::Binding &binding : plan.pipelines.front().bindings)
    for (const plan::Descriptor &element : binding.elements)
      if (element.resource != plan::kNone &&
          plan.resources[element.resource].format != VK_FORMAT_UNDEFINED &&
          plan.resources[element.resource].shape.samples == 1)
        images.emplace(element.resource, binding.type);
  bool areAlike = random.percent(40);
  for (auto [index, type] : images) {
    plan::Resource &image = plan.resources[index];
    bool isSampled = type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE ||
                     type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    if (type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT)
      std::tie(image.shape.width, image.shape.height) = std::tuple_cat(common);
    else if (type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
             type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER)
      image.shape.width = random.percent(70) ? image.shape.width : 1 + random.below(4096);
    else
      reshape(image.shape,
              areAlike || random.percent(isSampled ? 20 : 70)
                  ? common
                  : harness::drawExtent(random, isSampled ? kMostTexels : kMostTexels / 16),
              isSampled, kMostTexels / images.size(), random);
    image.data.resize(image.shape.texelsBefore(image.shape.levels) *
                      plan::findFormat(image.format)->size);
  }
}

} // namespace spvrt::search
