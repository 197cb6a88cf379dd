#include "run/vulkan/Device.h"

namespace spvrt::vulkan {

namespace {

uint32_t chooseQueueFamily(const vk::raii::PhysicalDevice &physical) {
  constexpr vk::QueueFlags both = vk::QueueFlagBits::eGraphics | vk::QueueFlagBits::eCompute;
  std::vector<vk::QueueFamilyProperties> families = physical.getQueueFamilyProperties();
  for (uint32_t family = 0; family < families.size(); ++family)
    if ((families[family].queueFlags & both) == both)
      return family;
  throw Lacking("a queue for both graphics and compute");
}

vk::raii::Device createDevice(const vk::raii::PhysicalDevice &physical, uint32_t family,
                              const Needs &enabled) {
  FeatureChain chain;
  for (auto [structIndex, member] : enabled.features)
    chain.at(structIndex, member) = VK_TRUE;
  std::vector<const char *> extensions;
  extensions.reserve(enabled.extensions.size());
  for (const std::string &extension : enabled.extensions)
    extensions.push_back(extension.c_str());
  float priority = 1;
  vk::DeviceQueueCreateInfo queueInfo{
      .queueFamilyIndex = family, .queueCount = 1, .pQueuePriorities = &priority};
  return {physical,
          {.pNext = chain.link(),
           .queueCreateInfoCount = 1,
           .pQueueCreateInfos = &queueInfo,
           .enabledExtensionCount = countOf(extensions),
           .ppEnabledExtensionNames = extensions.data()}};
}

} // namespace

Device::Device(const vk::raii::PhysicalDevice &physical, const Features &features, Needs needs)
    : physical(physical), features(features), enabled(std::move(needs)),
      limits(physical.getProperties().limits), queueFamily(chooseQueueFamily(physical)),
      handle(createDevice(physical, queueFamily, enabled)), queue(handle, queueFamily, 0),
      pool(handle, vk::CommandPoolCreateInfo{.queueFamilyIndex = queueFamily}),
      commands(std::move(
          vk::raii::CommandBuffers(handle, {.commandPool = *pool, .commandBufferCount = 1})[0])),
      memory(handle, physical.getMemoryProperties(), false),
      addressedMemory(handle, physical.getMemoryProperties(), true),
      arenaMemory(handle, physical.getMemoryProperties(), true) {}

Buffer Device::makeBuffer(size_t size, vk::BufferUsageFlags usage, Residence residence) {
  bool hasAddress(usage & vk::BufferUsageFlagBits::eShaderDeviceAddress);
  return (hasAddress ? addressedMemory : memory).makeBuffer(size, usage, residence);
}

vk::raii::Image Device::makeImage(const vk::ImageCreateInfo &info) {
  vk::raii::Image image(handle, info);
  MemoryPool::Piece piece = memory.take(image.getMemoryRequirements(), Residence::Device, true);
  image.bindMemory(piece.memory, piece.offset);
  return image;
}

void Device::growArena(size_t size) {
  if (arena.size >= size)
    return;
  if (!enabled.addresses)
    throw Lacking("the feature bufferDeviceAddress");
  arena = {};
  arenaMemory.takeBack();
  arena = arenaMemory.makeBuffer(size, kArenaUsage, Residence::Device);
}

void fullBarrier(const vk::raii::CommandBuffer &commands) {
  vk::MemoryBarrier barrier{.srcAccessMask = vk::AccessFlagBits::eMemoryWrite,
                            .dstAccessMask = vk::AccessFlagBits::eMemoryRead |
                                             vk::AccessFlagBits::eMemoryWrite |
                                             vk::AccessFlagBits::eHostRead};
  commands.pipelineBarrier(vk::PipelineStageFlagBits::eAllCommands,
                           vk::PipelineStageFlagBits::eAllCommands |
                               vk::PipelineStageFlagBits::eHost,
                           {}, barrier, {}, {});
}

const vk::raii::CommandBuffer &Device::begin() {
  pool.reset();
  memory.takeBack();
  addressedMemory.takeBack();
  commands.begin({.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
  return commands;
}

void Device::submit() const {
  fullBarrier(commands);
  commands.end();
  queue.submit(vk::SubmitInfo{.commandBufferCount = 1, .pCommandBuffers = &*commands});
  queue.waitIdle();
}

void Device::checkLimit(const std::string &name, uint64_t value) const {
#define LIMIT_IN(properties, member) {#member, (properties).member}
#define LIMIT(member) LIMIT_IN(limits, member)
#define LIMITS_IN(properties, member)                                                              \
  {#member "[0]", (properties).member[0]}, {#member "[1]", (properties).member[1]}, {              \
    #member "[2]", (properties).member[2]                                                          \
  }
  const std::pair<std::string_view, uint64_t> known[] = {
      LIMIT(maxBoundDescriptorSets),
      LIMIT(maxColorAttachments),
      LIMIT(maxComputeSharedMemorySize),
      LIMITS_IN(limits, maxComputeWorkGroupCount),
      LIMIT(maxComputeWorkGroupInvocations),
      LIMITS_IN(limits, maxComputeWorkGroupSize),
      LIMIT(maxFragmentInputComponents),
      LIMIT(maxFragmentOutputAttachments),
      LIMIT(maxFramebufferHeight),
      LIMIT(maxFramebufferWidth),
      LIMIT(maxGeometryInputComponents),
      LIMIT(maxGeometryOutputComponents),
      LIMIT(maxGeometryOutputVertices),
      LIMIT(maxGeometryShaderInvocations),
      LIMIT(maxPerStageDescriptorInputAttachments),
      LIMIT(maxPerStageDescriptorSampledImages),
      LIMIT(maxPerStageDescriptorSamplers),
      LIMIT(maxPerStageDescriptorStorageBuffers),
      LIMIT(maxPerStageDescriptorStorageImages),
      LIMIT(maxPerStageDescriptorUniformBuffers),
      LIMIT(maxPerStageResources),
      LIMIT(maxPushConstantsSize),
      LIMIT(maxStorageBufferRange),
      LIMIT(maxTessellationControlPerVertexInputComponents),
      LIMIT(maxTessellationControlPerVertexOutputComponents),
      LIMIT(maxTessellationEvaluationInputComponents),
      LIMIT(maxTessellationEvaluationOutputComponents),
      LIMIT(maxTessellationPatchSize),
      LIMIT(maxTexelBufferElements),
      LIMIT(maxUniformBufferRange),
      LIMIT(maxVertexInputAttributes),
      LIMIT(maxVertexInputBindings),
      LIMIT(maxVertexOutputComponents),
      LIMIT_IN(features.mesh, maxMeshOutputComponents),
      LIMIT_IN(features.mesh, maxMeshOutputPrimitives),
      LIMIT_IN(features.mesh, maxMeshOutputVertices),
      LIMIT_IN(features.mesh, maxMeshSharedMemorySize),
      LIMITS_IN(features.mesh, maxMeshWorkGroupCount),
      LIMIT_IN(features.mesh, maxMeshWorkGroupInvocations),
      LIMITS_IN(features.mesh, maxMeshWorkGroupSize),
      LIMIT_IN(features.mesh, maxMeshWorkGroupTotalCount),
      LIMIT_IN(features.mesh, maxTaskPayloadSize),
      LIMIT_IN(features.mesh, maxTaskSharedMemorySize),
      LIMITS_IN(features.mesh, maxTaskWorkGroupCount),
      LIMIT_IN(features.mesh, maxTaskWorkGroupInvocations),
      LIMITS_IN(features.mesh, maxTaskWorkGroupSize),
      LIMIT_IN(features.mesh, maxTaskWorkGroupTotalCount),
      LIMIT_IN(features.rays, maxRayDispatchInvocationCount),
      LIMIT_IN(features.rays, maxRayHitAttributeSize),
      LIMIT_IN(features.rays, maxRayRecursionDepth),
      LIMIT_IN(features.rays, maxShaderGroupStride),
      LIMIT_IN(features.structures, maxPerStageDescriptorAccelerationStructures),
  };
#undef LIMITS_IN
#undef LIMIT
#undef LIMIT_IN
  for (auto [limit, offered] : known)
    if (limit == name) {
      if (offered < value)
        throw Lacking("a " + name + " of " + std::to_string(value) + " (it has " +
                      std::to_string(offered) + ")");
      return;
    }
  throw Lacking("the unknown limit " + name);
}

} // namespace spvrt::vulkan
