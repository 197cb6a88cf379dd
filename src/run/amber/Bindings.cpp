// BIND, and what a pipeline's END settles.

#include "run/amber/Parser.h"

#include <algorithm>

namespace spvrt::amber {

void Parser::parseBind(Pipeline &pipeline) {
  uint32_t what = tokens.choice(
      {"buffer", "buffer_array", "sampler", "sampler_array", "acceleration_structure"},
      "BUFFER, BUFFER_ARRAY, SAMPLER, SAMPLER_ARRAY or ACCELERATION_STRUCTURE");
  if (what == 4)
    return parseDescriptors(
        pipeline, {.type = VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR,
                   .elements = {{.scene = find(scenes, "top-level acceleration structure")}}});
  bool isArray = what % 2, isSampler = what >= 2;
  plan::Binding binding{.type = VK_DESCRIPTOR_TYPE_SAMPLER};
  do
    binding.elements.push_back(isSampler ? plan::Descriptor{.sampler = find(samplers, "sampler")}
                                         : plan::Descriptor{.resource = find(buffers, "buffer")});
  while (isArray && tokens.peek() != (isSampler ? "DESCRIPTOR_SET" : "AS"));
  if (isSampler)
    return parseDescriptors(pipeline, std::move(binding));

  tokens.expect("AS");
  plan::Graphics &graphics = pipeline.state.graphics;
  uint32_t buffer = binding.elements.front().resource;
  if (!isArray && tokens.accept("push_constant")) {
    pipeline.state.pushConstants = buffer;
  } else if (!isArray && tokens.accept("depth_stencil")) {
    graphics.depthStencil.resource = buffer;
  } else if (!isArray && tokens.accept("color")) {
    tokens.expect("LOCATION");
    size_t location = tokens.count("a location");
    if (location >= 64)
      tokens.fail("the location is out of range");
    graphics.targets.resize(std::max(graphics.targets.size(), location + 1));
    graphics.targets[location] = {buffer,
                                  tokens.accept("BASE_MIP_LEVEL") ? tokens.count("a level") : 0};
    if (graphics.targets[location].level >= plan.resources[buffer].shape.levels)
      tokens.fail(plan.resources[buffer].name + " has no such level");
  } else if (!isArray && tokens.accept("resolve")) {
    auto target = std::find_if(graphics.targets.begin(), graphics.targets.end(), [&](auto &other) {
      return other.resource != plan::kNone && other.resolve == plan::kNone &&
             plan.resources[other.resource].shape.samples > 1;
    });
    if (target == graphics.targets.end())
      tokens.fail("no multisampled color attachment is left to resolve");
    target->resolve = buffer;
  } else {
    // In the order of VkDescriptorType.
    binding.type = VkDescriptorType(
        1 + tokens.choice({"combined_image_sampler", "sampled_image", "storage_image",
                           "uniform_texel_buffer", "storage_texel_buffer", "uniform", "storage",
                           "uniform_dynamic", "storage_dynamic"},
                          "a kind of binding"));
    parseDescriptors(pipeline, std::move(binding));
  }
}

void Parser::parseDescriptors(Pipeline &pipeline, plan::Binding binding) {
  auto setAll = [&](uint32_t plan::Descriptor::*member, uint32_t value) {
    for (plan::Descriptor &element : binding.elements)
      element.*member = value;
  };
  auto parseEach = [&](uint32_t plan::Descriptor::*member) {
    for (plan::Descriptor &element : binding.elements)
      // A range of -1 reaches to the end.
      element.*member = member == &plan::Descriptor::range && tokens.accept("-1")
                            ? 0
                            : tokens.count("a number of bytes for each buffer");
  };
  if (binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
    tokens.expect("SAMPLER");
    setAll(&plan::Descriptor::sampler, find(samplers, "sampler"));
  }
  tokens.expect("DESCRIPTOR_SET");
  binding.set = tokens.count("a set");
  tokens.expect("BINDING");
  binding.binding = tokens.count("a binding");

  bool isBuffer = binding.type >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER &&
                  binding.type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
  if (isBuffer && binding.type >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC) {
    tokens.expect("OFFSET");
    parseEach(&plan::Descriptor::dynamicOffset);
  }
  if (isBuffer && tokens.accept("DESCRIPTOR_OFFSET"))
    parseEach(&plan::Descriptor::offset);
  if (isBuffer && tokens.accept("DESCRIPTOR_RANGE"))
    parseEach(&plan::Descriptor::range);
  if (!isBuffer && tokens.accept("BASE_MIP_LEVEL"))
    setAll(&plan::Descriptor::baseLevel, tokens.count("a level"));
  for (const plan::Descriptor &element : binding.elements)
    if (!isBuffer && element.resource != plan::kNone) {
      useAsTexels(element.resource);
      if (element.baseLevel >= plan.resources[element.resource].shape.levels)
        tokens.fail(plan.resources[element.resource].name + " has no such level");
    }

  std::erase_if(pipeline.state.bindings, [&](const plan::Binding &other) {
    return other.set == binding.set && other.binding == binding.binding;
  });
  pipeline.state.bindings.push_back(std::move(binding));
}

uint64_t Parser::sizeOf(const plan::Pipeline &state) {
  uint64_t size = sizeof state + std::span(state.graphics.attributes).size_bytes() +
                  std::span(state.graphics.targets).size_bytes();
  for (const plan::Stage &stage : state.stages)
    size += sizeof stage + std::span(stage.specializations).size_bytes();
  for (const plan::Binding &binding : state.bindings)
    size += sizeof binding + std::span(binding.elements).size_bytes();
  return size + state.rayTracing.groups.size() * 64;
}

/// As in Amber, an attachment takes the size of the framebuffer, whatever it was declared with.
/// Where pipelines disagree, which Amber refuses, it is large enough for all.
void Parser::sizeAttachment(uint32_t buffer, uint32_t level, const plan::Graphics &graphics) {
  plan::Shape &shape = plan.resources[buffer].shape;
  if (uint64_t{std::max(graphics.width, graphics.height)} << level > 1 << 20)
    tokens.fail("the framebuffer's size is out of range");
  if (attachments.insert(buffer).second &&
      (shape.level(level).width > graphics.width || shape.level(level).height > graphics.height))
    shape.width = shape.height = 1;
  if (shape.level(level).width < graphics.width || shape.level(level).height < graphics.height) {
    shape.width = std::max(shape.width, graphics.width << level);
    shape.height = std::max(shape.height, graphics.height << level);
  }
  resize(buffer, shape.texelsBefore(shape.levels));
}

void Parser::finishPipeline(Pipeline &pipeline) {
  VkShaderStageFlags stages = 0;
  for (size_t place = 0; place < pipeline.shaders.size(); ++place) {
    const AttachedShader &shader = pipeline.shaders[place];
    auto same = std::find_if(script.shaders.begin(), script.shaders.end(), [&](auto &other) {
      return other.name == shader.name && other.stage == shader.stage &&
             other.entryPoint == shader.entryPoint && other.optimizations == shader.optimizations;
    });
    pipeline.state.stages[place].module = static_cast<uint32_t>(same - script.shaders.begin());
    if (same == script.shaders.end())
      script.shaders.push_back(shader);
    stages |= shader.stage;
  }
  if (pipeline.type != Pipeline::RayTracing &&
      !(stages & (VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_VERTEX_BIT)))
    tokens.fail(std::string("this pipeline has no ") +
                (pipeline.type == Pipeline::Compute ? "compute" : "vertex") + " shader");
  for (plan::Binding &binding : pipeline.state.bindings)
    binding.stages = stages;
  if (pipeline.type != Pipeline::Graphics)
    return;

  plan::Graphics &graphics = pipeline.state.graphics;
  graphics.viewport = pipeline.viewport.value_or(std::array<float, 6>{
      0, 0, static_cast<float>(graphics.width), static_cast<float>(graphics.height), 0, 1});
  if (graphics.targets.empty()) {
    if (!buffers.contains("framebuffer"))
      buffers["framebuffer"] =
          addBuffer("framebuffer", Types::ofFormat(*plan::findFormat(VK_FORMAT_B8G8R8A8_UNORM)));
    graphics.targets.push_back({buffers["framebuffer"]});
  }
  auto attach = [&](uint32_t buffer, uint32_t level, bool isDepth) {
    if (buffer == plan::kNone)
      return;
    useAsTexels(buffer);
    if (elements[buffer].format->isDepthOrStencil() != isDepth)
      tokens.fail("the format of " + plan.resources[buffer].name + " does not suit its attachment");
    sizeAttachment(buffer, level, graphics);
  };
  for (const plan::Target &target : graphics.targets) {
    attach(target.resource, target.level, false);
    attach(target.resolve, 0, false);
    if (target.resource != plan::kNone)
      graphics.samples = plan.resources[target.resource].shape.samples;
  }
  attach(graphics.depthStencil.resource, 0, true);
}

} // namespace spvrt::amber
