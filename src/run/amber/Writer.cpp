#include "run/amber/Writer.h"

#include "run/amber/Types.h"
#include "support/Format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

namespace spvrt::amber {
namespace {

using std::to_string;

constexpr plan::Scalar kHalf{plan::Scalar::Kind::Float, 16};

[[noreturn]] void cannotSay(const std::string &what) {
  throw Error{ErrorKind::Unsupported, "AmberScript cannot describe " + what};
}

std::string nameOf(uint32_t resource) { return "buffer" + to_string(resource); }

/// Buffers are written as words, which keeps every bit.
Element elementOf(const plan::Resource &resource) {
  const plan::Format *format = plan::findFormat(resource.format);
  return Types::ofFormat(format ? *format : *plan::findFormat(VK_FORMAT_R32_UINT));
}

/// Amber reads a number as a float only if it has a point. It knows neither `inf` nor `-nan`.
std::string writeFloat(plan::Scalar scalar, uint64_t bits) {
  if (scalar.isNan(bits))
    return "nan";
  if (double number = scalar.toNumber(bits); std::isinf(number))
    return number < 0 ? "-1.0e999" : "1.0e999";
  std::string text = scalar.toText(bits);
  if (text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::string valueAt(plan::ByteSpan bytes, uint64_t start, const plan::Probe &place) {
  uint64_t bits = plan::readBits(bytes, start * 8 + place.offset, place.scalar.bits);
  return place.scalar.isFloat()                              ? writeFloat(place.scalar, bits)
         : place.scalar.kind == plan::Scalar::Kind::Unsigned ? place.scalar.toHex(bits)
                                                             : place.scalar.toText(bits);
}

/// Amber converts floats of 16 bits rightly only if they are normal or zero.
bool isOddHalf(plan::ByteSpan bytes, uint64_t start, const plan::Probe &place) {
  if (place.scalar != kHalf)
    return false;
  uint64_t magnitude = plan::readBits(bytes, start * 8 + place.offset, 15);
  return magnitude != 0 && (magnitude < 0x400 || magnitude >= 0x7C00);
}

/// Replaces such floats. A texture keeps their values, in 32 bits. A storage image must keep its
/// format, and gets zero or the largest float.
plan::Resource withoutOddHalves(plan::Resource image) {
  const plan::Format &format = *plan::findFormat(image.format);
  if (format.components().front().scalar() != kHalf)
    return image;
  plan::Bytes wide(image.data.size() * 2);
  bool hasAny = false;
  for (uint64_t at = 0; at < image.data.size(); at += 2) {
    uint64_t bits = plan::readBits(image.data, at * 8, 16);
    plan::writeBits(wide, at * 16, 32, plan::kFloat32.fromNumber(kHalf.toNumber(bits)));
    if (isOddHalf(image.data, at, {0, kHalf})) {
      hasAny = true;
      plan::writeBits(image.data.edit(), at * 8, 15, (bits & 0x7C00) != 0 ? 0x7BFF : 0);
    }
  }
  if (hasAny && !image.observed) {
    image.format = plan::findFormat(plan::kFloat32, format.components().size())->format;
    image.data = std::move(wide);
  }
  return image;
}

std::string writeData(plan::ByteSpan bytes, const Element &element) {
  std::string text = " DATA";
  size_t count = 0;
  for (uint64_t start = 0; start + element.size <= bytes.size(); start += element.size)
    for (const plan::Probe &place : element.scalars)
      text += (count++ % 8 ? " " : "\n") + valueAt(bytes, start, place);
  return text + "\nEND\n";
}

std::string writeResource(const plan::Resource &resource, uint32_t index) {
  const plan::Shape &shape = resource.shape;
  if (resource.addressable)
    cannotSay("buffer device addresses");
  if (shape.view > VK_IMAGE_VIEW_TYPE_3D || shape.samples > 1)
    cannotSay("cube, arrayed or multisampled images");
  std::string label = resource.name;
  std::replace_if(label.begin(), label.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
  std::string text = "\n# " + label + "\n";
  Element element = elementOf(resource);
  plan::Bytes data = resource.data.bytes();
  if (resource.format == VK_FORMAT_UNDEFINED) {
    data.resize((data.size() + 3) / 4 * 4);
    return text + "BUFFER " + nameOf(index) + " DATA_TYPE uint32" + writeData(data, element);
  }
  data.resize(shape.texels() * element.size);
  text += "IMAGE " + nameOf(index) + " FORMAT " + std::string(element.format->name) + " DIM_" +
          to_string(shape.view + 1) + "D WIDTH " + to_string(shape.width);
  if (shape.view >= VK_IMAGE_VIEW_TYPE_2D)
    text += " HEIGHT " + to_string(shape.height);
  if (shape.view == VK_IMAGE_VIEW_TYPE_3D)
    text += " DEPTH " + to_string(shape.depth);
  return text + writeData(data, element);
}

std::string writeSampler(const plan::Sampler &sampler, size_t index) {
  // By the values of Vulkan's enumerations, with the defaults first.
  constexpr std::array filters{"nearest", "linear"};
  constexpr std::array modes{"repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border",
                             "mirror_clamp_to_edge"};
  constexpr std::array borders{"float_transparent_black", "int_transparent_black",
                               "float_opaque_black",      "int_opaque_black",
                               "float_opaque_white",      "int_opaque_white"};
  constexpr std::array comparisons{
      "never", "less", "equal", "less_or_equal", "greater", "not_equal", "greater_or_equal",
      "always"};
  std::string text = "SAMPLER sampler" + to_string(index);
  auto add = [&](const char *option, const auto &names, size_t value) {
    if (value != 0)
      text += std::string(" ") + option + " " + names.at(value);
  };
  add("MAG_FILTER", filters, sampler.magFilter);
  add("MIN_FILTER", filters, sampler.minFilter);
  add("ADDRESS_MODE_U", modes, sampler.addressModes[0]);
  add("ADDRESS_MODE_V", modes, sampler.addressModes[1]);
  add("ADDRESS_MODE_W", modes, sampler.addressModes[2]);
  add("BORDER_COLOR", borders, sampler.border);
  if (sampler.compare)
    text += std::string(" COMPARE on COMPARE_OP ") + comparisons.at(sampler.compareOp);
  return text + (sampler.unnormalized ? " UNNORMALIZED_COORDS\n" : "\n");
}

std::string writeBinding(const plan::Binding &binding) {
  constexpr std::array kinds{"",
                             "combined_image_sampler",
                             "sampled_image",
                             "storage_image",
                             "uniform_texel_buffer",
                             "storage_texel_buffer",
                             "uniform",
                             "storage"};
  if (binding.type >= kinds.size())
    cannotSay("input attachments");
  bool isSampler = binding.type == VK_DESCRIPTOR_TYPE_SAMPLER;
  std::string text = std::string("  BIND ") + (isSampler ? "SAMPLER" : "BUFFER") +
                     (binding.elements.size() > 1 ? "_ARRAY" : "");
  for (const plan::Descriptor &element : binding.elements)
    text += " " + (isSampler ? "sampler" + to_string(element.sampler) : nameOf(element.resource));
  if (!isSampler)
    text += std::string(" AS ") + kinds[binding.type];
  if (binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
    text += " SAMPLER sampler" + to_string(binding.elements.front().sampler);
  return text + " DESCRIPTOR_SET " + to_string(binding.set) + " BINDING " +
         to_string(binding.binding) + "\n";
}

std::string writeAttach(const plan::Stage &stage, const Listing &module) {
  std::string text = "  ATTACH shader" + to_string(stage.module);
  if (module.entryPoint.empty() || module.entryPoint.find_first_of(" \t\n#") != std::string::npos)
    cannotSay("the name of this entry point");
  if (module.entryPoint != "main")
    text += " ENTRY_POINT " + module.entryPoint;
  for (const plan::Specialization &constant : stage.specializations)
    text += " SPECIALIZE " + to_string(constant.id) + " AS uint" + to_string(constant.size * 8) +
            " " + to_string(constant.value);
  if (stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT)
    text += "\n  SUBGROUP shader" + to_string(stage.module) + "\n    FULLY_POPULATED on\n  END";
  return text + "\n";
}

std::string writeGraphics(const plan::Graphics &graphics) {
  if (graphics.samples > 1)
    cannotSay("shading by sample without a multisampled target");
  std::string text = graphics.rasterize ? "" : "  ATTACH no_fragments\n";
  text +=
      "  FRAMEBUFFER_SIZE " + to_string(graphics.width) + " " + to_string(graphics.height) + "\n";
  if (graphics.rasterize) {
    auto number = [&](size_t index) {
      return writeFloat(plan::kFloat32, plan::kFloat32.fromNumber(graphics.viewport[index]));
    };
    text += formatted("  VIEWPORT {} {} SIZE {} {} MIN_DEPTH {} MAX_DEPTH {}\n", number(0),
                      number(1), number(2), number(3), number(4), number(5));
  }
  if (graphics.topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST)
    text += "  PATCH_CONTROL_POINTS " + to_string(graphics.patchSize) + "\n";
  if (graphics.attributes.empty())
    text += "  VERTEX_DATA no_vertices LOCATION 0\n";
  for (const plan::Attribute &attribute : graphics.attributes)
    text += "  VERTEX_DATA " + nameOf(attribute.resource) + " LOCATION " +
            to_string(attribute.location) + " OFFSET " + to_string(attribute.offset) + " STRIDE " +
            to_string(attribute.stride) + " FORMAT " +
            std::string(plan::findFormat(attribute.format)->name) + "\n";
  for (size_t location = 0; location < graphics.targets.size(); ++location)
    text += "  BIND BUFFER " + nameOf(graphics.targets[location].resource) + " AS color LOCATION " +
            to_string(location) + "\n";
  return text;
}

/// Amber wants a color attachment at each location from 0 on, and each of the framebuffer's size.
plan::Plan withFittingTargets(plan::Plan plan) {
  plan::Graphics &graphics = plan.pipelines.front().graphics;
  for (plan::Target &target : graphics.targets) {
    if (target.resource == plan::kNone) {
      target.resource = static_cast<uint32_t>(plan.resources.size());
      plan.resources.push_back(
          {.name = "a color location that is not compared", .format = VK_FORMAT_R8G8B8A8_UNORM});
    }
    plan::Resource &image = plan.resources[target.resource];
    size_t texel = plan::findFormat(image.format)->size, row = graphics.width * texel;
    plan::Bytes cropped(row * graphics.height);
    for (size_t y = 0; y < graphics.height && !image.data.empty(); ++y)
      std::copy_n(&image.data[y * image.shape.width * texel], row, &cropped[y * row]);
    image.data = std::move(cropped);
    image.shape = {.width = graphics.width, .height = graphics.height};
  }
  return plan;
}

std::string writeScript(const plan::Plan &plan, std::span<const Listing> modules) {
  constexpr std::array stages{
      "vertex", "tessellation_control", "tessellation_evaluation", "geometry", "fragment",
      "compute"};
  constexpr std::array topologies{"POINT_LIST",
                                  "LINE_LIST",
                                  "",
                                  "TRIANGLE_LIST",
                                  "",
                                  "",
                                  "LINE_LIST_WITH_ADJACENCY",
                                  "",
                                  "TRIANGLE_LIST_WITH_ADJACENCY",
                                  "",
                                  "PATCH_LIST"};
  const plan::Pipeline &pipeline = plan.pipelines.front();
  if (pipeline.drawsMeshes())
    cannotSay("task and mesh shaders");
  if (pipeline.tracesRays() || !plan.scenes.empty())
    throw Error{ErrorKind::Unsupported, "ray tracing and ray queries are not recorded"};
  std::string text = "#!amber\n";
  for (const std::string &feature : plan.features)
    if (text.find(" " + feature + "\n") == std::string::npos)
      text += "DEVICE_FEATURE " + feature + "\n";
  for (const std::string &extension : std::set(plan.extensions.begin(), plan.extensions.end()))
    text += "DEVICE_EXTENSION " + extension + "\n";
  for (const plan::Stage &stage : pipeline.stages) {
    const Listing &module = modules[stage.module];
    text += std::string("\nSHADER ") + stages.at(std::countr_zero<uint32_t>(stage.stage)) +
            " shader" + to_string(stage.module) + " SPIRV-ASM TARGET_ENV " + module.targetEnv +
            "\n" + module.assembly + "END\n";
  }
  if (!pipeline.isCompute() && !pipeline.graphics.rasterize)
    text += "\nSHADER fragment no_fragments GLSL\n#version 450\nvoid main() { discard; }\nEND\n";
  for (uint32_t index = 0; index < plan.resources.size(); ++index)
    text += writeResource(plan.resources[index].format == VK_FORMAT_UNDEFINED
                              ? plan.resources[index]
                              : withoutOddHalves(plan.resources[index]),
                          index);
  const auto &[x, y, z, firstInstance] = plan.steps.front().arguments;
  if (!pipeline.isCompute() && pipeline.graphics.attributes.empty())
    text += "\n# Amber draws only from a vertex buffer.\nBUFFER no_vertices DATA_TYPE float SIZE " +
            to_string(z + x) + " FILL 0.0\n";
  for (size_t index = 0; index < plan.samplers.size(); ++index)
    text += writeSampler(plan.samplers[index], index);

  text += std::string("\nPIPELINE ") + (pipeline.isCompute() ? "compute" : "graphics") + " run\n";
  for (const plan::Stage &stage : pipeline.stages)
    text += writeAttach(stage, modules[stage.module]);
  if (!pipeline.isCompute())
    text += writeGraphics(pipeline.graphics);
  for (const plan::Binding &binding : pipeline.bindings)
    text += writeBinding(binding);
  if (pipeline.pushConstants != plan::kNone)
    text += "  BIND BUFFER " + nameOf(pipeline.pushConstants) + " AS push_constant\n";

  if (pipeline.isCompute())
    return text + "END\n\nRUN run " + to_string(x) + " " + to_string(y) + " " + to_string(z) + "\n";
  return text + "END\n\nRUN run DRAW_ARRAY AS " + topologies.at(pipeline.graphics.topology) +
         " START_IDX " + to_string(z) + " COUNT " + to_string(x) + " START_INSTANCE " +
         to_string(firstInstance) + " INSTANCE_COUNT " + to_string(y) + "\n";
}

} // namespace

Result<std::string> write(const plan::Plan &plan, std::span<const Listing> modules) {
  try {
    return writeScript(withFittingTargets(plan), modules);
  } catch (const Error &error) {
    return error;
  }
}

std::string writeExpectations(const plan::Plan &plan, const plan::Plan &replayed,
                              const plan::Outcome &outcome) {
  std::string text;
  for (uint32_t index = 0; index < plan.resources.size(); ++index) {
    if (!plan.resources[index].observed)
      continue;
    Element element = elementOf(replayed.resources[index]);
    const plan::Bytes &bytes = outcome.contents[index];
    if (plan.resources[index].format == VK_FORMAT_UNDEFINED) {
      text += "\nBUFFER expected" + to_string(index) + " DATA_TYPE uint32" +
              writeData(bytes, element) + "EXPECT " + nameOf(index) + " EQ_BUFFER expected" +
              to_string(index) + "\n";
      continue;
    }
    // A script has no write masks, so the channels that the shader lacks are undefined.
    size_t channels = element.scalars.size();
    for (const plan::Target &target : plan.pipelines.front().graphics.targets)
      if (target.resource == index)
        channels = std::countr_one(target.writeMask);
    for (uint64_t start = 0; start < bytes.size() && channels > 0; start += element.size) {
      if (std::ranges::any_of(element.scalars, [&](const plan::Probe &place) {
            return isOddHalf(bytes, start, place);
          }))
        continue;
      text += "EXPECT " + nameOf(index) + " IDX " + to_string(start) + " EQ";
      for (size_t channel = 0; channel < channels; ++channel)
        text += " " + valueAt(bytes, start, element.scalars[channel]);
      text += "\n";
    }
  }
  return text;
}

} // namespace spvrt::amber
