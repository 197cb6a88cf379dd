#include "run/vulkan/Steps.h"

#include <bit>

namespace spvrt::vulkan {
namespace {

using enum vk::DescriptorType;

/// The descriptor sets of one step.
class Descriptors {
public:
  Descriptors(const Device &device, const plan::Pipeline &source, const Pipeline &pipeline,
              Resources &resources)
      : device(device), resources(resources) {
    if (source.bindings.empty())
      return;
    std::vector<vk::DescriptorPoolSize> sizes;
    sizes.reserve(source.bindings.size());
    for (const plan::Binding &binding : source.bindings)
      sizes.push_back({vk::DescriptorType(binding.type), countOf(binding.elements)});
    pool = vk::raii::DescriptorPool(device.handle, {.maxSets = countOf(pipeline.setLayouts),
                                                    .poolSizeCount = countOf(sizes),
                                                    .pPoolSizes = sizes.data()});
    for (const vk::raii::DescriptorSetLayout &layout : pipeline.setLayouts) {
      vk::raii::DescriptorSets made(
          device.handle,
          {.descriptorPool = *pool, .descriptorSetCount = 1, .pSetLayouts = &*layout});
      sets.push_back(made.front().release()); // The pool frees it.
    }
    for (const plan::Binding &binding : source.bindings)
      for (uint32_t index = 0; index < binding.elements.size(); ++index)
        write(binding, index);
  }

  void bind(const vk::raii::CommandBuffer &commands, const Pipeline &pipeline) const {
    std::vector<uint32_t> offsets;
    offsets.reserve(dynamicOffsets.size());
    for (const auto &[place, offset] : dynamicOffsets)
      offsets.push_back(offset);
    if (!sets.empty())
      commands.bindDescriptorSets(pipeline.bindPoint, *pipeline.layout, 0, sets, offsets);
  }

  std::set<uint32_t> readImages, writtenImages;
  vk::raii::DescriptorPool pool = nullptr;

private:
  vk::DescriptorBufferInfo describeBuffer(const plan::Descriptor &element, bool uniform) const {
    uint64_t alignment = uniform ? device.limits.minUniformBufferOffsetAlignment
                                 : device.limits.minStorageBufferOffsetAlignment;
    if (element.offset % alignment || element.dynamicOffset % alignment)
      throw Lacking("buffer offsets that are no multiple of " + std::to_string(alignment));
    uint64_t size = resources.sizeOf(element.resource);
    uint64_t start = uint64_t{element.offset} + element.dynamicOffset;
    if (start >= size || start + element.range > size)
      throw std::runtime_error("a descriptor's range lies outside its buffer");
    uint64_t range = element.range ? element.range : size - start;
    device.checkLimit(uniform ? "maxUniformBufferRange" : "maxStorageBufferRange", range);
    return {resources.buffer(element.resource), element.offset, range};
  }

  void write(const plan::Binding &binding, uint32_t index) {
    const plan::Descriptor &element = binding.elements[index];
    auto type = vk::DescriptorType(binding.type);
    vk::DescriptorImageInfo image{.imageLayout = vk::ImageLayout::eGeneral};
    vk::DescriptorBufferInfo buffer;
    vk::BufferView texels;
    vk::AccelerationStructureKHR scene;
    vk::WriteDescriptorSetAccelerationStructureKHR scenes{.accelerationStructureCount = 1,
                                                          .pAccelerationStructures = &scene};
    if (type == eSampler || type == eCombinedImageSampler)
      image.sampler = resources.sampler(element.sampler);
    if (type == eUniformBufferDynamic || type == eStorageBufferDynamic)
      dynamicOffsets[{binding.set, binding.binding, index}] = element.dynamicOffset;
    switch (type) {
    case eSampler:
      break;
    case eAccelerationStructureKHR:
      scene = device.scenes.handleOf(resources.plan.scenes.at(element.scene));
      break;
    case eUniformTexelBuffer:
    case eStorageTexelBuffer:
      texels = resources.texelView(element.resource);
      break;
    case eUniformBuffer:
    case eUniformBufferDynamic:
    case eStorageBuffer:
    case eStorageBufferDynamic:
      buffer = describeBuffer(element, type == eUniformBuffer || type == eUniformBufferDynamic);
      break;
    default:
      image.imageView = resources.shaderView(element.resource, element.baseLevel);
      (type == eStorageImage ? writtenImages : readImages).insert(element.resource);
    }
    device.handle.updateDescriptorSets(vk::WriteDescriptorSet{.pNext = scene ? &scenes : nullptr,
                                                              .dstSet = sets[binding.set],
                                                              .dstBinding = binding.binding,
                                                              .dstArrayElement = index,
                                                              .descriptorCount = 1,
                                                              .descriptorType = type,
                                                              .pImageInfo = &image,
                                                              .pBufferInfo = &buffer,
                                                              .pTexelBufferView = &texels},
                                       {});
  }

  const Device &device;
  Resources &resources;
  std::vector<vk::DescriptorSet> sets;
  /// Vulkan wants them in the order of set, binding and element.
  std::map<std::array<uint32_t, 3>, uint32_t> dynamicOffsets;
};

uint32_t timestampBits(const Device &device) {
  return device.physical.getQueueFamilyProperties()[device.queueFamily].timestampValidBits;
}

void checkGrid(const Device &device, const plan::Pipeline &source, const plan::Step &step) {
  const std::array<uint32_t, 4> &counts = step.arguments;
  auto total = static_cast<uint64_t>(std::min(1.0 * counts[0] * counts[1] * counts[2], 0x1p62));
  if (source.tracesRays())
    return device.checkLimit("maxRayDispatchInvocationCount", total);
  for (auto [stage, limit] : {std::pair(VK_SHADER_STAGE_COMPUTE_BIT, "maxComputeWorkGroup"),
                              std::pair(VK_SHADER_STAGE_TASK_BIT_EXT, "maxTaskWorkGroup"),
                              std::pair(VK_SHADER_STAGE_MESH_BIT_EXT, "maxMeshWorkGroup")}) {
    if (!(source.stageFlags() & stage))
      continue;
    for (size_t axis = 0; axis < 3; ++axis)
      device.checkLimit(limit + ("Count[" + std::to_string(axis) + "]"), counts[axis]);
    if (!source.isCompute())
      device.checkLimit(limit + std::string("TotalCount"), total);
  }
}

void draw(const vk::raii::CommandBuffer &commands, const plan::Graphics &graphics,
          const plan::Step &step, const Resources &resources, const Buffer &indirect) {
  for (uint32_t index = 0; index < graphics.attributes.size(); ++index)
    commands.bindVertexBuffers(index, resources.buffer(graphics.attributes[index].resource),
                               vk::DeviceSize{0});
  auto [count, instances, first, firstInstance] = step.arguments;
  if (step.drawIndex != 0)
    return commands.drawIndirect(*indirect.handle, 0, step.drawIndex + 1, sizeof step.arguments);
  if (step.kind == plan::Step::Kind::Draw)
    return commands.draw(count, instances, first, firstInstance);
  commands.bindIndexBuffer(resources.buffer(graphics.indices), 0,
                           vk::IndexType(graphics.indexType));
  commands.drawIndexed(count, instances, first, 0, firstInstance);
}

} // namespace

StepObjects recordPipeline(const plan::Step &step, const Pipeline &pipeline, Resources &resources) {
  Device &device = resources.device;
  const vk::raii::CommandBuffer &commands = resources.commands;
  const plan::Pipeline &source = resources.plan.pipelines.at(step.subject);
  const plan::Graphics &graphics = source.graphics;
  Descriptors descriptors(device, source, pipeline, resources);
  vk::raii::Framebuffer framebuffer = nullptr;
  Tables tables;
  checkGrid(device, source, step);
  if (source.tracesRays()) {
    tables = makeTables(source.rayTracing, pipeline, resources);
  } else if (!source.isCompute()) {
    device.checkLimit("maxFramebufferWidth", graphics.width);
    device.checkLimit("maxFramebufferHeight", graphics.height);
    std::vector<vk::ImageView> views;
    for (const Attachment &attachment : pipeline.attachments) {
      views.push_back(resources.attachmentView(attachment.resource, attachment.level));
      if (attachment.written)
        descriptors.writtenImages.insert(attachment.resource);
    }
    framebuffer = vk::raii::Framebuffer(device.handle, {.renderPass = *pipeline.renderPass,
                                                        .attachmentCount = countOf(views),
                                                        .pAttachments = views.data(),
                                                        .width = graphics.width,
                                                        .height = graphics.height,
                                                        .layers = 1});
  }

  // DrawIndex counts the draws of one command, so empty ones come first.
  Buffer indirect;
  if (step.drawIndex != 0) {
    indirect = device.makeBuffer((step.drawIndex + 1) * sizeof step.arguments,
                                 vk::BufferUsageFlagBits::eIndirectBuffer, Residence::Host);
    std::ranges::fill(indirect.bytes, std::byte{0});
    std::ranges::copy(std::as_bytes(std::span(step.arguments)),
                      indirect.bytes.last(sizeof step.arguments).begin());
  }

  auto launch = [&] {
    commands.bindPipeline(pipeline.bindPoint, *pipeline.handle);
    descriptors.bind(commands, pipeline);
    if (uint32_t size = pushSize(resources.plan, source))
      commands.pushConstants<std::byte>(*pipeline.layout, pipeline.stages, 0,
                                        {size, resources.stagedBytes(source.pushConstants).data()});
    auto [x, y, z, unused] = step.arguments;
    if (source.isCompute())
      return commands.dispatch(x, y, z);
    if (const auto &[generation, miss, hit, callable] = tables.regions; source.tracesRays())
      return commands.traceRaysKHR(generation, miss, hit, callable, x, y, z);
    commands.beginRenderPass({.renderPass = *pipeline.renderPass,
                              .framebuffer = *framebuffer,
                              .renderArea = {{0, 0}, {graphics.width, graphics.height}}},
                             vk::SubpassContents::eInline);
    if (const std::array<float, 6> &box = graphics.viewport; graphics.rasterize) {
      commands.setViewport(0, vk::Viewport{box[0], box[1], box[2], box[3], box[4], box[5]});
      commands.setScissor(0, vk::Rect2D{{0, 0}, {graphics.width, graphics.height}});
    }
    if (source.drawsMeshes())
      commands.drawMeshTasksEXT(x, y, z);
    else
      draw(commands, graphics, step, resources, indirect);
    commands.endRenderPass();
  };
  vk::raii::QueryPool timestamps = nullptr;
  if (resources.plan.isTimed && timestampBits(device) != 0)
    timestamps = vk::raii::QueryPool(device.handle,
                                     {.queryType = vk::QueryType::eTimestamp, .queryCount = 2});
  resources.around(descriptors.readImages, descriptors.writtenImages, [&] {
    if (!*timestamps)
      return launch();
    commands.resetQueryPool(*timestamps, 0, 2);
    commands.writeTimestamp(vk::PipelineStageFlagBits::eBottomOfPipe, *timestamps, 0);
    launch();
    commands.writeTimestamp(vk::PipelineStageFlagBits::eBottomOfPipe, *timestamps, 1);
  });
  return {std::move(descriptors.pool), std::move(framebuffer), std::move(indirect),
          std::move(tables), std::move(timestamps)};
}

std::optional<double> secondsOf(std::span<const StepObjects> steps, const Device &device) {
  std::optional<double> seconds;
  for (const StepObjects &step : steps)
    if (*step.timestamps) {
      auto [result, ticks] = step.timestamps.getResults<uint64_t>(
          0, 2, 16, 8, vk::QueryResultFlagBits::e64 | vk::QueryResultFlagBits::eWait);
      uint64_t elapsed = (ticks[1] - ticks[0]) & (UINT64_MAX >> (64 - timestampBits(device)));
      seconds =
          seconds.value_or(0) + static_cast<double>(elapsed) * device.limits.timestampPeriod * 1e-9;
    }
  return seconds;
}

void recordClear(const plan::Step &step, Resources &resources) {
  const vk::raii::CommandBuffer &commands = resources.commands;
  vk::ImageSubresourceRange range{resources.aspects(step.subject), step.level, 1, 0,
                                  VK_REMAINING_ARRAY_LAYERS};
  vk::Image image = resources.image(step.subject);
  resources.around({}, {step.subject}, [&] {
    if (range.aspectMask & vk::ImageAspectFlagBits::eColor)
      commands.clearColorImage(image, vk::ImageLayout::eGeneral,
                               std::bit_cast<vk::ClearColorValue>(step.arguments), range);
    else
      commands.clearDepthStencilImage(image, vk::ImageLayout::eGeneral,
                                      {std::bit_cast<float>(step.arguments[0]), step.arguments[1]},
                                      range);
  });
}

} // namespace spvrt::vulkan
