// How a GPU compiles and schedules shaders, where Vulkan leaves it the choice.

#include "Driver.h"
#include "Shaders.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

namespace simulated {
namespace {

constexpr std::array<uint32_t, 5> kSubgroupSizes{8, 16, 32, 64, 128};

/// The code of each module, with all rewrites but that of the subgroup size.
std::map<VkShaderModule, Words> sources;

VkResult createModule(VkDevice device, const Words &code, VkShaderModule *module) {
  VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                .codeSize = code.size() * 4,
                                .pCode = code.data()};
  return REAL(vkCreateShaderModule)(device, &info, nullptr, module);
}

VkResult createShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                            const VkAllocationCallbacks *, VkShaderModule *module) {
  if (setting("CRASH_ABOVE") != 0 && info->codeSize > setting("CRASH_ABOVE"))
    std::abort();
  Words code(info->pCode, info->pCode + info->codeSize / 4);
  if (setting("FAULTS"))
    code = withAlignmentTraps(code, trapAddress());
  if (setting("SHUFFLE"))
    code = withPackedWorkgroups(code);
  // Before SPIR-V 1.6, SubgroupSize must be the device's usual size.
  static size_t modules = 0;
  bool varies = setting("VARY_SUBGROUPS") && code[1] >= 0x10600;
  VkResult result = createModule(
      device,
      varies ? withSubgroupSize(code, kSubgroupSizes[++modules % kSubgroupSizes.size()]) : code,
      module);
  sources[*module] = std::move(code);
  return result;
}

/// lavapipe compiles a pipeline when it is first dispatched, which must not count as execution.
void finishCompiling(VkDevice device, VkPipeline pipeline) {
  VkCommandPoolCreateInfo poolInfo{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                   .commandBufferCount = 1};
  REAL(vkCreateCommandPool)(device, &poolInfo, nullptr, &info.commandPool);
  VkCommandBuffer commands = nullptr;
  REAL(vkAllocateCommandBuffers)(device, &info, &commands);
  VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  REAL(vkBeginCommandBuffer)(commands, &begin);
  REAL(vkCmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  REAL(vkCmdDispatch)(commands, 0, 0, 0);
  REAL(vkEndCommandBuffer)(commands);
  VkQueue queue = nullptr;
  REAL(vkGetDeviceQueue)(device, 0, 0, &queue);
  VkSubmitInfo submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
  REAL(vkQueueSubmit)(queue, 1, &submission, nullptr);
  REAL(vkQueueWaitIdle)(queue);
  REAL(vkDestroyCommandPool)(device, info.commandPool, nullptr);
}

VkResult createComputePipeline(VkDevice device, VkComputePipelineCreateInfo info,
                               VkPipeline *pipeline) {
  // The validation layer does not check this rule.
  if (!(info.stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT) &&
      needsFullSubgroups(sources.at(info.stage.module)))
    return VK_ERROR_UNKNOWN;
  const auto *required =
      static_cast<const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *>(info.stage.pNext);
  VkShaderModule pinned = nullptr;
  if (setting("VARY_SUBGROUPS") && required &&
      required->sType ==
          VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO) {
    createModule(device,
                 withSubgroupSize(sources.at(info.stage.module), required->requiredSubgroupSize),
                 &pinned);
    info.stage.module = pinned;
    info.stage.pNext = required->pNext;
  }
  info.flags |= VK_PIPELINE_CREATE_DISPATCH_BASE_BIT;
  VkResult result = REAL(vkCreateComputePipelines)(device, nullptr, 1, &info, nullptr, pipeline);
  REAL(vkDestroyShaderModule)(device, pinned, nullptr);
  if (result == VK_SUCCESS && setting("WATCHDOG_MS"))
    finishCompiling(device, *pipeline);
  return result;
}

/// lavapipe reads the miss table only in a pipeline that has a miss shader with an effect, and a
/// GPU reads it in any. So each pipeline gets one, in a last group that no table names.
VkResult createRayPipeline(VkDevice device, VkRayTracingPipelineCreateInfoKHR info,
                           VkPipeline *pipeline) {
  std::vector stages(info.pStages, info.pStages + info.stageCount);
  std::vector groups(info.pGroups, info.pGroups + info.groupCount);
  VkShaderModule miss = nullptr;
  if (setting("FAULTS")) {
    createModule(device, makeTrappingMissShader(trapAddress()), &miss);
    stages.push_back({.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      .stage = VK_SHADER_STAGE_MISS_BIT_KHR,
                      .module = miss,
                      .pName = "miss"});
    groups.push_back({.sType = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
                      .type = VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR,
                      .generalShader = info.stageCount++,
                      .closestHitShader = VK_SHADER_UNUSED_KHR,
                      .anyHitShader = VK_SHADER_UNUSED_KHR,
                      .intersectionShader = VK_SHADER_UNUSED_KHR});
    ++info.groupCount;
  }
  info.pStages = stages.data();
  info.pGroups = groups.data();
  VkResult result =
      REAL(vkCreateRayTracingPipelinesKHR)(device, nullptr, nullptr, 1, &info, nullptr, pipeline);
  REAL(vkDestroyShaderModule)(device, miss, nullptr);
  return result;
}

template <typename Info>
VkResult createEach(VkResult (*create)(VkDevice, Info, VkPipeline *), VkDevice device,
                    uint32_t count, const Info *infos, VkPipeline *pipelines) {
  VkResult result = VK_SUCCESS;
  for (uint32_t index = 0; index < count && result == VK_SUCCESS; ++index)
    result = create(device, infos[index], &pipelines[index]);
  return result;
}

void dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  if (!setting("SHUFFLE"))
    return REAL(vkCmdDispatch)(commands, x, y, z);
  static std::mt19937 random(std::random_device{}());
  std::vector<uint32_t> order(size_t{x} * y * z);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  auto dispatchBase = REAL(vkCmdDispatchBase);
  for (uint32_t group : order)
    dispatchBase(commands, packWorkgroup(group % x, x), packWorkgroup(group / x % y, y),
                 packWorkgroup(group / x / y, z), 1, 1, 1);
}

} // namespace

void describeSubgroups(VkBaseOutStructure &properties) {
  auto offer = [](auto &sizes) {
    sizes.minSubgroupSize = kSubgroupSizes.front();
    sizes.maxSubgroupSize = kSubgroupSizes.back();
    sizes.requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT;
  };
  if (!setting("VARY_SUBGROUPS"))
    return;
  if (properties.sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES)
    offer(reinterpret_cast<VkPhysicalDeviceSubgroupSizeControlProperties &>(properties));
  if (properties.sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES)
    offer(reinterpret_cast<VkPhysicalDeviceVulkan13Properties &>(properties));
}

const Hooks &executionHooks() {
  static const Hooks hooks{
      HOOK(vkCreateShaderModule, createShaderModule),
      HOOK(vkCreateComputePipelines,
           ([](auto device, auto, uint32_t count, auto *infos, auto, auto *pipelines) {
             return createEach(createComputePipeline, device, count, infos, pipelines);
           })),
      HOOK(vkCreateRayTracingPipelinesKHR,
           ([](auto device, auto, auto, uint32_t count, auto *infos, auto, auto *pipelines) {
             return createEach(createRayPipeline, device, count, infos, pipelines);
           })),
      HOOK(vkCmdDispatch, dispatch),
  };
  return hooks;
}

} // namespace simulated
