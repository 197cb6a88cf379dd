#include "run/vulkan/Pipeline.h"

#include "run/plan/Codec.h"
#include "run/plan/Format.h"
#include "run/vulkan/Subgroups.h"
#include "spirv/binary/Module.h"

#include <algorithm>
#include <deque>

namespace spvrt::vulkan {
namespace {

/// What a VkPipelineShaderStageCreateInfo points to.
struct StageInfo {
  vk::raii::ShaderModule module = nullptr;
  std::vector<vk::SpecializationMapEntry> entries;
  std::vector<uint64_t> values;
  vk::SpecializationInfo specialization;
  vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup;

  vk::PipelineShaderStageCreateInfo build(const Device &device, const plan::Stage &stage,
                                          const plan::Module &code) {
    auto [size, flags] = chooseSubgroups(device, stage, code);
    module = vk::raii::ShaderModule(
        device.handle, {.codeSize = code.words.size() * 4, .pCode = code.words.data()});
    for (const plan::Specialization &constant : stage.specializations) {
      entries.push_back({constant.id, countOf(values) * 8, constant.size});
      values.push_back(constant.value);
    }
    specialization = {.mapEntryCount = countOf(entries),
                      .pMapEntries = entries.data(),
                      .dataSize = values.size() * 8,
                      .pData = values.data()};
    subgroup.requiredSubgroupSize = size;
    return {.pNext = size != 0 ? &subgroup : nullptr,
            .flags = flags,
            .stage = vk::ShaderStageFlagBits(stage.stage),
            .module = *module,
            .pName = code.entryPoint.c_str(),
            .pSpecializationInfo = entries.empty() ? nullptr : &specialization};
  }
};

void checkDescriptorLimits(const Device &device, const plan::Pipeline &source) {
  // By VkDescriptorType.
  constexpr std::array<const char *, 11> kinds{
      "Samplers",       "SampledImages",  "SampledImages",   "StorageImages",
      "SampledImages",  "StorageImages",  "UniformBuffers",  "StorageBuffers",
      "UniformBuffers", "StorageBuffers", "InputAttachments"};
  for (const plan::Stage &stage : source.stages) {
    std::map<std::string, uint64_t> counts;
    for (const plan::Binding &binding : source.bindings) {
      if (!(binding.stages & stage.stage))
        continue;
      bool isScene = binding.type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
      counts[isScene ? "AccelerationStructures" : kinds.at(binding.type)] +=
          binding.elements.size();
      if (binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
        counts["Samplers"] += binding.elements.size();
    }
    for (const auto &[kind, count] : counts)
      device.checkLimit("maxPerStageDescriptor" + kind, count);
    uint64_t targets =
        stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? source.graphics.targets.size() : 0;
    device.checkLimit("maxPerStageResources",
                      targets + counts["StorageBuffers"] + counts["StorageImages"] +
                          counts["UniformBuffers"] + counts["SampledImages"] +
                          counts["InputAttachments"]);
  }
}

bool declaresRecord(const plan::Module &source) {
  Result<binary::Module> module = binary::Module::parse(source.words);
  return module && std::ranges::any_of(module->instructions(), [](const binary::Instruction &each) {
           return each.opcode() == spv::Op::OpVariable &&
                  spv::StorageClass(each.operand(0)) == spv::StorageClass::ShaderRecordBufferKHR;
         });
}

} // namespace

uint32_t pushSize(const plan::Plan &plan, const plan::Pipeline &source) {
  if (source.pushConstants == plan::kNone)
    return 0;
  return (countOf(plan.resources.at(source.pushConstants).data.bytes()) + 3) / 4 * 4;
}

std::string pipelineKey(const plan::Plan &plan, const plan::Pipeline &source,
                        const plan::Program &program) {
  plan::Pipeline fixed = source; // The size of the target is dynamic state.
  fixed.graphics.width = fixed.graphics.height = 1;
  fixed.graphics.viewport = {};
  std::string key = plan::encode(fixed) + std::to_string(pushSize(plan, source));
  for (const plan::Resource &resource : plan.resources)
    key += "," + std::to_string(resource.format) + "x" + std::to_string(resource.shape.samples);
  for (const plan::Stage &stage : source.stages)
    (key += program.at(stage.module).entryPoint) += asBytes(program.at(stage.module).words);
  return key;
}

Pipeline::Pipeline(const Device &device, const plan::Plan &plan, const plan::Pipeline &source,
                   const plan::Program &program)
    : bindPoint(source.isCompute()    ? vk::PipelineBindPoint::eCompute
                : source.tracesRays() ? vk::PipelineBindPoint::eRayTracingKHR
                                      : vk::PipelineBindPoint::eGraphics),
      stages(source.stageFlags()) {
  std::deque<StageInfo> storage;
  std::vector<vk::PipelineShaderStageCreateInfo> shaders;
  shaders.reserve(source.stages.size());
  for (const plan::Stage &stage : source.stages)
    shaders.push_back(storage.emplace_back().build(device, stage, program.at(stage.module)));
  makeLayout(device, plan, source);
  if (source.isCompute()) {
    handle = vk::raii::Pipeline(
        device.handle, nullptr,
        vk::ComputePipelineCreateInfo{.stage = shaders.front(), .layout = *layout});
    return;
  }
  if (source.tracesRays()) {
    makeRayTracing(device, source.rayTracing, shaders);
    for (const plan::Stage &stage : source.stages)
      readsRecords |= declaresRecord(program[stage.module]);
    return;
  }
  makeRenderPass(device, plan, source);
  makeGraphics(device, source.graphics, shaders);
}

void Pipeline::makeRayTracing(const Device &device, const plan::RayTracing &rays,
                              const std::vector<vk::PipelineShaderStageCreateInfo> &shaders) {
  using Type = vk::RayTracingShaderGroupTypeKHR;
  using enum vk::ShaderStageFlagBits;
  device.checkLimit("maxRayRecursionDepth", rays.depth);
  std::vector<vk::RayTracingShaderGroupCreateInfoKHR> groups;
  for (const std::vector<uint32_t> &members : rays.groups) {
    vk::RayTracingShaderGroupCreateInfoKHR group{.type = Type::eTrianglesHitGroup,
                                                 .generalShader = VK_SHADER_UNUSED_KHR,
                                                 .closestHitShader = VK_SHADER_UNUSED_KHR,
                                                 .anyHitShader = VK_SHADER_UNUSED_KHR,
                                                 .intersectionShader = VK_SHADER_UNUSED_KHR};
    for (uint32_t index : members)
      if (vk::ShaderStageFlagBits stage = shaders.at(index).stage; stage == eClosestHitKHR) {
        group.closestHitShader = index;
      } else if (stage == eAnyHitKHR) {
        group.anyHitShader = index;
      } else {
        group.type = stage == eIntersectionKHR ? Type::eProceduralHitGroup : Type::eGeneral;
        (stage == eIntersectionKHR ? group.intersectionShader : group.generalShader) = index;
      }
    groups.push_back(group);
  }
  handle = vk::raii::Pipeline(
      device.handle, nullptr, nullptr,
      vk::RayTracingPipelineCreateInfoKHR{.stageCount = countOf(shaders),
                                          .pStages = shaders.data(),
                                          .groupCount = countOf(groups),
                                          .pGroups = groups.data(),
                                          .maxPipelineRayRecursionDepth = rays.depth,
                                          .layout = *layout});
  groupHandles = handle.getRayTracingShaderGroupHandlesKHR<std::byte>(
      0, countOf(groups), groups.size() * device.features.rays.shaderGroupHandleSize);
}

void Pipeline::makeLayout(const Device &device, const plan::Plan &plan,
                          const plan::Pipeline &source) {
  checkDescriptorLimits(device, source);
  std::vector<std::vector<vk::DescriptorSetLayoutBinding>> sets;
  for (const plan::Binding &binding : source.bindings) {
    device.checkLimit("maxBoundDescriptorSets", uint64_t{binding.set} + 1);
    sets.resize(std::max<size_t>(sets.size(), binding.set + 1));
    sets[binding.set].push_back({.binding = binding.binding,
                                 .descriptorType = vk::DescriptorType(binding.type),
                                 .descriptorCount = countOf(binding.elements),
                                 .stageFlags = vk::ShaderStageFlags(binding.stages)});
  }
  std::vector<vk::DescriptorSetLayout> handles;
  handles.reserve(sets.size());
  for (const auto &bindings : sets)
    handles.push_back(*setLayouts.emplace_back(
        device.handle, vk::DescriptorSetLayoutCreateInfo{.bindingCount = countOf(bindings),
                                                         .pBindings = bindings.data()}));
  vk::PushConstantRange push{stages, 0, pushSize(plan, source)};
  device.checkLimit("maxPushConstantsSize", push.size);
  layout = vk::raii::PipelineLayout(device.handle, {.setLayoutCount = countOf(handles),
                                                    .pSetLayouts = handles.data(),
                                                    .pushConstantRangeCount = push.size ? 1U : 0U,
                                                    .pPushConstantRanges = &push});
}

void Pipeline::makeRenderPass(const Device &device, const plan::Plan &plan,
                              const plan::Pipeline &source) {
  constexpr vk::ImageLayout general = vk::ImageLayout::eGeneral;
  std::vector<vk::AttachmentDescription> descriptions;
  auto attach = [&](uint32_t index, uint32_t level, bool written) -> vk::AttachmentReference {
    if (index == plan::kNone)
      return {VK_ATTACHMENT_UNUSED, general};
    const plan::Resource &resource = plan.resources.at(index);
    attachments.push_back({index, level, written});
    // The default operations load and store.
    descriptions.push_back({.format = vk::Format(resource.format),
                            .samples = vk::SampleCountFlagBits(resource.shape.samples),
                            .initialLayout = general,
                            .finalLayout = general});
    return {countOf(descriptions) - 1, general};
  };

  std::vector<vk::AttachmentReference> colors, resolves, inputs;
  device.checkLimit("maxColorAttachments", source.graphics.targets.size());
  for (const plan::Target &target : source.graphics.targets) {
    colors.push_back(attach(target.resource, target.level, true));
    resolves.push_back(attach(target.resolve, 0, true));
  }
  vk::AttachmentReference depth = attach(source.graphics.depthStencil.resource, 0, true);
  for (const plan::Binding &binding : source.bindings) {
    if (binding.type != VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT)
      continue;
    size_t index = binding.attachmentIndex;
    device.checkLimit("maxPerStageDescriptorInputAttachments", index + binding.elements.size());
    inputs.resize(std::max(inputs.size(), index + binding.elements.size()),
                  {VK_ATTACHMENT_UNUSED, general});
    for (const plan::Descriptor &element : binding.elements)
      inputs[index++] = attach(element.resource, 0, false);
  }
  vk::SubpassDescription subpass{.inputAttachmentCount = countOf(inputs),
                                 .pInputAttachments = inputs.data(),
                                 .colorAttachmentCount = countOf(colors),
                                 .pColorAttachments = colors.data(),
                                 .pResolveAttachments = resolves.data(),
                                 .pDepthStencilAttachment = &depth};
  renderPass = vk::raii::RenderPass(device.handle, vk::RenderPassCreateInfo{
                                                       .attachmentCount = countOf(descriptions),
                                                       .pAttachments = descriptions.data(),
                                                       .subpassCount = 1,
                                                       .pSubpasses = &subpass,
                                                   });
}

void Pipeline::makeGraphics(const Device &device, const plan::Graphics &graphics,
                            const std::vector<vk::PipelineShaderStageCreateInfo> &shaders) {
  if (graphics.targets.empty() && graphics.depthStencil.resource == plan::kNone &&
      !(device.limits.framebufferNoAttachmentsSampleCounts &
        vk::SampleCountFlagBits(graphics.samples)))
    throw Lacking("rasterization with " + std::to_string(graphics.samples) + " samples");
  device.checkLimit("maxVertexInputBindings", graphics.attributes.size());
  std::vector<vk::VertexInputBindingDescription> buffers;
  std::vector<vk::VertexInputAttributeDescription> attributes;
  for (const plan::Attribute &attribute : graphics.attributes) {
    device.checkLimit("maxVertexInputAttributes", uint64_t{attribute.location} + 1);
    auto format = vk::Format(attribute.format);
    if (!(device.physical.getFormatProperties(format).bufferFeatures &
          vk::FormatFeatureFlagBits::eVertexBuffer))
      throw Lacking("vertex attributes of the format " + vk::to_string(format));
    attributes.push_back({attribute.location, countOf(buffers), format, attribute.offset});
    buffers.push_back(
        {countOf(buffers), attribute.stride,
         attribute.perInstance ? vk::VertexInputRate::eInstance : vk::VertexInputRate::eVertex});
  }
  vk::PipelineVertexInputStateCreateInfo input{.vertexBindingDescriptionCount = countOf(buffers),
                                               .pVertexBindingDescriptions = buffers.data(),
                                               .vertexAttributeDescriptionCount =
                                                   countOf(attributes),
                                               .pVertexAttributeDescriptions = attributes.data()};
  vk::PipelineInputAssemblyStateCreateInfo assembly{.topology =
                                                        vk::PrimitiveTopology(graphics.topology)};
  vk::PipelineTessellationStateCreateInfo tessellation{.patchControlPoints = graphics.patchSize};
  bool patches = graphics.topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
  if (patches)
    device.checkLimit("maxTessellationPatchSize", graphics.patchSize);

  vk::PipelineViewportStateCreateInfo view{.viewportCount = 1, .scissorCount = 1};
  constexpr std::array kStates{vk::DynamicState::eViewport, vk::DynamicState::eScissor};
  vk::PipelineDynamicStateCreateInfo dynamic{.dynamicStateCount = countOf(kStates),
                                             .pDynamicStates = kStates.data()};

  const plan::DepthStencil &depth = graphics.depthStencil;
  vk::PipelineRasterizationStateCreateInfo raster{
      .depthClampEnable = depth.clamp,
      .rasterizerDiscardEnable = !graphics.rasterize,
      .polygonMode = vk::PolygonMode(graphics.polygonMode),
      .depthBiasEnable = depth.bias != std::array<float, 3>{},
      .depthBiasConstantFactor = depth.bias[0],
      .depthBiasClamp = depth.bias[1],
      .depthBiasSlopeFactor = depth.bias[2],
      .lineWidth = 1};
  vk::PipelineMultisampleStateCreateInfo multisample{.rasterizationSamples =
                                                         vk::SampleCountFlagBits(graphics.samples)};
  vk::PipelineDepthStencilStateCreateInfo tests{
      .depthTestEnable = depth.test,
      .depthWriteEnable = depth.write,
      .depthCompareOp = vk::CompareOp(depth.compareOp),
      .depthBoundsTestEnable = depth.boundsTest,
      .stencilTestEnable = depth.stencilTest,
      .front = reinterpret_cast<const vk::StencilOpState &>(depth.front),
      .back = reinterpret_cast<const vk::StencilOpState &>(depth.back),
      .minDepthBounds = depth.bounds[0],
      .maxDepthBounds = depth.bounds[1]};
  std::vector<vk::PipelineColorBlendAttachmentState> blends;
  for (const plan::Target &target : graphics.targets) {
    blends.push_back(
        reinterpret_cast<const vk::PipelineColorBlendAttachmentState &>(graphics.blend));
    blends.back().colorWriteMask = vk::ColorComponentFlags(target.writeMask);
  }
  vk::PipelineColorBlendStateCreateInfo blend{.attachmentCount = countOf(blends),
                                              .pAttachments = blends.data()};
  handle = vk::raii::Pipeline(
      device.handle, nullptr,
      vk::GraphicsPipelineCreateInfo{.stageCount = countOf(shaders),
                                     .pStages = shaders.data(),
                                     .pVertexInputState = &input,
                                     .pInputAssemblyState = &assembly,
                                     .pTessellationState = patches ? &tessellation : nullptr,
                                     .pViewportState = graphics.rasterize ? &view : nullptr,
                                     .pRasterizationState = &raster,
                                     .pMultisampleState = &multisample,
                                     .pDepthStencilState = &tests,
                                     .pColorBlendState = &blend,
                                     .pDynamicState = graphics.rasterize ? &dynamic : nullptr,
                                     .layout = *layout,
                                     .renderPass = *renderPass});
}

} // namespace spvrt::vulkan
