#pragma once

#include "run/vulkan/Device.h"

namespace spvrt::vulkan {

struct Attachment {
  uint32_t resource;
  uint32_t level;
  bool written;
};

/// A plan's pipeline, ready to be bound. It holds no resources, so it serves every plan that has
/// the same `pipelineKey`. Each is made once, so there is no VkPipelineCache. Across runs the
/// driver's own cache serves.
class Pipeline {
public:
  Pipeline(const Device &device, const plan::Plan &plan, const plan::Pipeline &source,
           const plan::Program &program);

  vk::PipelineBindPoint bindPoint;
  vk::ShaderStageFlags stages;
  std::vector<vk::raii::DescriptorSetLayout> setLayouts;
  vk::raii::PipelineLayout layout = nullptr;
  /// In the order of the render pass.
  std::vector<Attachment> attachments;
  vk::raii::RenderPass renderPass = nullptr;
  vk::raii::Pipeline handle = nullptr;
  /// The handles of its shader groups, one after the other.
  std::vector<std::byte> groupHandles;
  /// Whether any of its shaders declares a shader record.
  bool readsRecords = false;

private:
  void makeLayout(const Device &device, const plan::Plan &plan, const plan::Pipeline &source);
  void makeRenderPass(const Device &device, const plan::Plan &plan, const plan::Pipeline &source);
  void makeRayTracing(const Device &device, const plan::RayTracing &rays,
                      const std::vector<vk::PipelineShaderStageCreateInfo> &shaders);
  void makeGraphics(const Device &device, const plan::Graphics &graphics,
                    const std::vector<vk::PipelineShaderStageCreateInfo> &shaders);
};

/// All that a Pipeline depends on.
std::string pipelineKey(const plan::Plan &plan, const plan::Pipeline &source,
                        const plan::Program &program);

/// The bytes to push: those of the resource, up to a whole number of words.
uint32_t pushSize(const plan::Plan &plan, const plan::Pipeline &source);

} // namespace spvrt::vulkan
