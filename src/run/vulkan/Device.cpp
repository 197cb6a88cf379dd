#include "run/vulkan/Device.h"

namespace spvrt::vulkan {

Device::Device(const vk::raii::PhysicalDevice &physical, const Features &features, Needs needs)
    : physical(physical), features(features), enabled(std::move(needs)),
      limits(physical.getProperties().limits) {
  constexpr vk::QueueFlags both = vk::QueueFlagBits::eGraphics | vk::QueueFlagBits::eCompute;
  std::vector<vk::QueueFamilyProperties> families = physical.getQueueFamilyProperties();
  uint32_t family = 0;
  while (family < families.size() && (families[family].queueFlags & both) != both)
    ++family;
  if (family == families.size())
    throw Lacking("a queue for both graphics and compute");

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
  handle = vk::raii::Device(physical, {.pNext = chain.link(),
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queueInfo,
                                       .enabledExtensionCount = countOf(extensions),
                                       .ppEnabledExtensionNames = extensions.data()});
  queue = vk::raii::Queue(handle, family, 0);
  pool = vk::raii::CommandPool(handle, {.queueFamilyIndex = family});
}

vk::raii::DeviceMemory Device::allocate(const vk::MemoryRequirements &requirements,
                                        vk::MemoryPropertyFlags required,
                                        vk::MemoryPropertyFlags preferred, bool addressable) const {
  vk::PhysicalDeviceMemoryProperties memory = physical.getMemoryProperties();
  vk::MemoryAllocateFlagsInfo flags{.flags = vk::MemoryAllocateFlagBits::eDeviceAddress};
  for (vk::MemoryPropertyFlags wanted : {required | preferred, required})
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type)
      if ((requirements.memoryTypeBits >> type & 1) &&
          (memory.memoryTypes[type].propertyFlags & wanted) == wanted)
        return {handle,
                {.pNext = addressable ? &flags : nullptr,
                 .allocationSize = requirements.size,
                 .memoryTypeIndex = type}};
  throw Lacking("a suitable type of memory");
}

Buffer Device::makeBuffer(size_t size, vk::BufferUsageFlags usage) const {
  using enum vk::MemoryPropertyFlagBits;
  bool addressable = bool(usage & vk::BufferUsageFlagBits::eShaderDeviceAddress);
  Buffer made;
  // Drivers may round a range up before they check bounds, so no stale bytes lie behind it.
  size_t padded = (size / 256 + 1) * 256;
  made.buffer = vk::raii::Buffer(handle, {.size = padded, .usage = usage});
  // The specification promises coherent, mappable memory for every buffer that is not sparse.
  made.memory = allocate(made.buffer.getMemoryRequirements(), eHostVisible | eHostCoherent,
                         eHostCached, addressable);
  made.buffer.bindMemory(*made.memory, 0);
  auto *mapped = static_cast<std::byte *>(made.memory.mapMemory(0, VK_WHOLE_SIZE));
  std::fill_n(mapped, padded, std::byte{0});
  made.bytes = {mapped, size};
  if (addressable)
    made.address = handle.getBufferAddress({.buffer = *made.buffer});
  return made;
}

const Buffer &Device::arena(size_t size) {
  if (addressed.bytes.size() < size)
    addressed = makeBuffer(size, vk::BufferUsageFlagBits::eShaderDeviceAddress |
                                     vk::BufferUsageFlagBits::eStorageBuffer);
  return addressed;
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

void Device::submit(const std::function<void(const vk::raii::CommandBuffer &)> &record) const {
  vk::raii::CommandBuffers buffers(handle, {.commandPool = *pool, .commandBufferCount = 1});
  const vk::raii::CommandBuffer &commands = buffers.front();
  commands.begin({.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
  record(commands);
  fullBarrier(commands);
  commands.end();
  queue.submit(vk::SubmitInfo{.commandBufferCount = 1, .pCommandBuffers = &*commands});
  queue.waitIdle();
}

void Device::checkLimit(const std::string &name, uint64_t value) const {
#define LIMIT(member)                                                                              \
  {                                                                                                \
    #member, limits.member                                                                         \
  }
  const std::pair<std::string_view, uint64_t> known[] = {
      LIMIT(maxBoundDescriptorSets),
      LIMIT(maxColorAttachments),
      LIMIT(maxComputeSharedMemorySize),
      LIMIT(maxComputeWorkGroupCount[0]),
      LIMIT(maxComputeWorkGroupCount[1]),
      LIMIT(maxComputeWorkGroupCount[2]),
      LIMIT(maxComputeWorkGroupInvocations),
      LIMIT(maxComputeWorkGroupSize[0]),
      LIMIT(maxComputeWorkGroupSize[1]),
      LIMIT(maxComputeWorkGroupSize[2]),
      LIMIT(maxFragmentInputComponents),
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
  };
#undef LIMIT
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
