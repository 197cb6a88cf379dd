#include "run/harness/Images.h"

#include "run/harness/stages/Partners.h"
#include "run/plan/Format.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace spvrt::harness {
namespace {

using spv::Dim;

const plan::Format &chooseFormat(const ImageType &type, const Use &use) {
  const plan::Format *format = nullptr;
  if (type.format != word(spv::ImageFormat::Unknown) && !use.compared)
    format = plan::findSpirvFormat(binary::operandKind("ImageFormat").find(type.format)->name);
  else if (use.compared)
    format = plan::findFormat(VK_FORMAT_D32_SFLOAT);
  else if (type.scalar.bits == 64 || use.atomic)
    format = plan::findFormat(type.scalar, 1);
  else if (type.scalar.isFloat() && type.descriptorType() == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE)
    format = plan::findFormat(VK_FORMAT_R16G16B16A16_SFLOAT); // Wider ones need not be filterable.
  else
    format = plan::findFormat({type.scalar.kind, 32}, 4);
  if (!format)
    throw Unsupported("an image has a format that Vulkan does not know");
  return *format;
}

plan::Shape chooseShape(const ImageType &type, const run::Inputs &inputs) {
  bool sampled = type.descriptorType() == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
  // Unequal sides tell the axes apart.
  auto [width, height] =
      inputs.imageSize.value_or(sampled ? std::array<uint32_t, 2>{16, 12} : kDefaultImageSize);
  plan::Shape shape{.view = type.arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D,
                    .width = width,
                    .height = height,
                    .layers = type.arrayed ? 8U : 1U,
                    .samples = !type.multisampled    ? 1U
                               : inputs.samples > 1U ? *inputs.samples
                                                     : kUsualSamples};
  switch (type.dimension) {
  case Dim::Buffer:
    return {.view = VK_IMAGE_VIEW_TYPE_1D, .width = width * height};
  case Dim::Dim1D:
    shape.view = type.arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
    shape.height = 1;
    break;
  case Dim::Dim3D:
    shape.view = VK_IMAGE_VIEW_TYPE_3D;
    shape.depth = 8;
    shape.layers = 1;
    break;
  case Dim::Cube:
    shape.view = type.arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
    shape.height = width;
    shape.layers = type.arrayed ? 12 : 6;
    break;
  case Dim::Dim2D:
  case Dim::SubpassData:
    break;
  default:
    throw Unsupported("Vulkan has no images of the dimension " +
                      std::string(binary::operandKind("Dim").find(word(type.dimension))->name));
  }
  if (sampled && !type.multisampled)
    shape.levels = std::bit_width(std::max({shape.width, shape.height, shape.depth}));
  return shape;
}

/// Samples cannot be copied, so a shader moves them from a buffer, and back if they are a result.
void addSampleCopies(Draft &draft, uint32_t image, Scalar scalar, bool observed, uint64_t stream) {
  if (scalar.bits != 32)
    throw Unsupported("multisampled images of " + std::to_string(scalar.bits) +
                      "-bit scalars cannot be filled");
  plan::Resource samples = draft.plan.resources[image];
  samples.format = plan::findFormat(scalar, 4)->format;
  samples.shape.layers *= std::exchange(samples.shape.samples, 1);
  Draft::resize(samples, samples.shape.texels() * 16);
  std::array<uint32_t, 4> groups{samples.shape.width, samples.shape.height, samples.shape.layers};

  auto addCopy = [&](uint32_t buffer, bool toImage) {
    constexpr VkShaderStageFlags compute = VK_SHADER_STAGE_COMPUTE_BIT;
    auto module = static_cast<uint32_t>(kOwnModules + draft.helpers.size());
    draft.helpers.push_back(
        {makeSampleCopier(draft.plan.resources[image], scalar, toImage), "main"});
    draft.plan.pipelines.push_back(
        {.stages = {{.module = module}},
         .bindings = {{0, 0, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, compute, {{.resource = image}}},
                      {0, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, compute, {{.resource = buffer}}}}});
    return plan::Step{.subject = static_cast<uint32_t>(draft.plan.pipelines.size() - 1),
                      .arguments = groups};
  };
  samples.observed = observed;
  // Values that every format holds exactly come back unchanged, and so do not count as written.
  auto exact = [scalar](Filler &filler, plan::Plan &plan, uint32_t resource) {
    const plan::Format &format = *plan::findFormat(plan.resources[resource - 1].format);
    plan::Bytes &data = plan.resources[resource].data.edit();
    for (uint64_t at = 0; at < data.size() / 4; ++at) {
      uint64_t value = format.find("RGBA"[at % 4]) ? filler.next() % 2 : at % 4 == 3;
      plan::writeBits(data, at * 32, 32, scalar.fromNumber(static_cast<double>(value)));
    }
  };
  uint32_t buffer = draft.add(std::move(samples), stream,
                              observed ? Draft::Recipe(exact) : Draft::Recipe(Draft::random));
  draft.before.push_back(addCopy(buffer, true));
  if (observed)
    draft.after.push_back(addCopy(buffer, false));
}

} // namespace

ImageType::ImageType(const Module &module, Id type)
    : scalar(module.scalar(module[type].operand(0))), dimension(Dim(module[type].operand(1))),
      arrayed(module[type].operand(3)), multisampled(module[type].operand(4)),
      storage(module[type].operand(5) == 2 && dimension != Dim::SubpassData),
      format(module[type].operand(6)) {}

VkDescriptorType ImageType::descriptorType() const {
  if (dimension == Dim::SubpassData)
    return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
  if (dimension == Dim::Buffer)
    return storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER
                   : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
  return storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

std::string ImageType::signature() const {
  std::string text = "image";
  for (uint32_t part : {word(scalar.kind), word(dimension), word(arrayed), word(multisampled),
                        word(storage), storage ? format : 0})
    text += " " + std::to_string(part);
  return text;
}

uint32_t addImage(Draft &draft, const run::Inputs &inputs, const ImageType &type, const Use &use,
                  bool writeOnly, std::string name, uint64_t stream) {
  const plan::Format &format = chooseFormat(type, use);
  plan::Resource image{.name = std::move(name),
                       .format = format.format,
                       .shape = chooseShape(type, inputs),
                       .atomic = use.atomic};
  if (type.multisampled) {
    uint32_t index = draft.add(std::move(image), 0, nullptr);
    addSampleCopies(draft, index, {type.scalar.kind, std::max<uint8_t>(type.scalar.bits, 32)},
                    type.storage, stream);
    return index;
  }
  image.observed = type.storage;
  Draft::resize(image, image.shape.texelsBefore(image.shape.levels) * format.size);
  return draft.add(std::move(image), stream, writeOnly ? Draft::sentinel : Draft::random);
}

run::ImageSize drawExtent(Filler &random, uint64_t mostTexels) {
  auto side = [&] {
    return 1 + static_cast<uint32_t>(random.below(random.percent(25) ? 100 : 40));
  };
  if (random.percent(80))
    return {side(), side()};
  // One long side gives many levels and large coordinates, and costs little.
  constexpr double kLongest = 2048;
  auto length = static_cast<uint32_t>(64 * std::pow(kLongest / 64, random.unit()));
  length = random.percent(50) ? std::bit_ceil(length) : length;
  auto other = static_cast<uint32_t>(std::pow(
      static_cast<double>(std::min<uint64_t>(mostTexels / length, length) + 1), random.unit()));
  return random.percent(50) ? run::ImageSize{length, other} : run::ImageSize{other, length};
}

uint32_t addSampler(Draft &draft, bool compares, bool isOfIntegers, uint64_t stream) {
  plan::Sampler sampler{.compare = compares, .compareOp = VK_COMPARE_OP_LESS};
  if (!compares && !isOfIntegers) {
    sampler.magFilter = sampler.minFilter = VK_FILTER_LINEAR;
    sampler.mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR;
  }
  // Two samplers of a shader should not be interchangeable.
  if (stream % 2)
    sampler.addressModes.fill(VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT);
  draft.plan.samplers.push_back(sampler);
  return static_cast<uint32_t>(draft.plan.samplers.size() - 1);
}

} // namespace spvrt::harness
