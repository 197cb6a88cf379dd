// Follows what is bound in each command buffer, to record the first launch of each shader.

#include "Layer.h"

#include <algorithm>
#include <cstring>

namespace spvrt::layer {
namespace {

constexpr VkPipelineBindPoint kCompute = VK_PIPELINE_BIND_POINT_COMPUTE,
                              kGraphics = VK_PIPELINE_BIND_POINT_GRAPHICS,
                              kRays = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR;

/// Tells apart the functions for commands that have one signature.
enum class Variant : uint8_t { Plain, Khr, Indexed };

void launch(VkCommandBuffer commands, VkPipelineBindPoint point,
            std::initializer_list<uint32_t> dispatch, std::initializer_list<uint32_t> draw) {
  if (std::ranges::count(dispatch, 0) + std::ranges::count(draw, 0) > 0)
    return;
  withDevice(commands, [&](Device &device) {
    Bound &bound = device.commandBuffers[commands];
    for (Tracked *shader : bound.shaders[point])
      if (!std::exchange(shader->second, true))
        state().recorder.log({capture::Event::Kind::Launched,
                              shader->first.module,
                              shader->first.use,
                              {dispatch, draw, bound.push}});
  });
}

void push(VkCommandBuffer commands, uint32_t offset, uint32_t size, const void *values) {
  withDevice(commands, [&](Device &device) {
    std::vector<uint32_t> &words = device.commandBuffers[commands].push;
    words.resize(std::max(words.size(), (size_t{offset} + size + 3) / sizeof(uint32_t)));
    std::memcpy(reinterpret_cast<char *>(words.data()) + offset, values, size);
  });
}

/// For the commands that begin and end a recording.
template <typename... Rest>
VkResult VKAPI_CALL forget(VkCommandBuffer commands, Rest... rest) {
  withDevice(commands, [&](Device &device) { device.commandBuffers.erase(commands); });
  return nextOf(commands, forget<Rest...>)(commands, rest...);
}

void VKAPI_CALL bindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point,
                             VkPipeline pipeline) {
  withDevice(commands, [&](Device &device) {
    device.commandBuffers[commands].shaders[point] = device.pipelines[pipeline];
  });
  nextOf(commands, bindPipeline)(commands, point, pipeline);
}

#ifdef VK_EXT_shader_object
void VKAPI_CALL bindShaders(VkCommandBuffer commands, uint32_t count,
                            const VkShaderStageFlagBits *stages, const VkShaderEXT *objects) {
  withDevice(commands, [&](Device &device) {
    for (uint32_t at = 0; at < count; ++at) {
      std::vector<Tracked *> &bound =
          device.commandBuffers[commands]
              .shaders[stages[at] == VK_SHADER_STAGE_COMPUTE_BIT ? kCompute : kGraphics];
      std::erase_if(bound, [&](const Tracked *each) { return each->first.stage == stages[at]; });
      if (auto known = device.objects.find(objects ? objects[at] : VK_NULL_HANDLE);
          known != device.objects.end())
        bound.push_back(known->second);
    }
  });
  nextOf(commands, bindShaders)(commands, count, stages, objects);
}
#endif

void VKAPI_CALL pushConstants(VkCommandBuffer commands, VkPipelineLayout layout,
                              VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                              const void *values) {
  push(commands, offset, size, values);
  nextOf(commands, pushConstants)(commands, layout, stages, offset, size, values);
}

template <Variant Which, typename Info>
void VKAPI_CALL pushConstants2(VkCommandBuffer commands, const Info *info) {
  push(commands, info->offset, info->size, info->pValues);
  nextOf(commands, pushConstants2<Which, Info>)(commands, info);
}

/// For the commands that end with their size in x, y and z.
template <VkPipelineBindPoint Point, Variant Which, typename... Rest>
void VKAPI_CALL launchGrid(VkCommandBuffer commands, Rest... rest) {
  constexpr size_t kEnd = sizeof...(Rest);
  std::tuple all(rest...);
  launch(commands, Point,
         {std::get<kEnd - 3>(all), std::get<kEnd - 2>(all), std::get<kEnd - 1>(all)}, {});
  nextOf(commands, launchGrid<Point, Which, Rest...>)(commands, rest...);
}

/// For the commands whose size, or whose largest vertex, lies in a buffer.
template <VkPipelineBindPoint Point, Variant Which, typename... Rest>
void VKAPI_CALL launchUnsized(VkCommandBuffer commands, Rest... rest) {
  launch(commands, Point, {}, {});
  nextOf(commands, launchUnsized<Point, Which, Rest...>)(commands, rest...);
}

void VKAPI_CALL draw(VkCommandBuffer commands, uint32_t vertices, uint32_t instances,
                     uint32_t firstVertex, uint32_t firstInstance) {
  launch(commands, kGraphics, {}, {vertices, instances});
  nextOf(commands, draw)(commands, vertices, instances, firstVertex, firstInstance);
}

} // namespace

std::span<const Hook> commandHooks() {
  using enum Variant;
  static const Hook kHooks[] = {
      SPVRT_HOOK(vkBeginCommandBuffer, forget),
      SPVRT_HOOK(vkEndCommandBuffer, forget),
      SPVRT_HOOK(vkCmdBindPipeline, bindPipeline),
      SPVRT_HOOK(vkCmdPushConstants, pushConstants),
      SPVRT_HOOK(vkCmdDispatch, launchGrid<kCompute, Plain>),
      SPVRT_HOOK(vkCmdDispatchBase, launchGrid<kCompute, Plain>),
      SPVRT_HOOK(vkCmdDispatchBaseKHR, launchGrid<kCompute, Khr>),
      SPVRT_HOOK(vkCmdDispatchIndirect, launchUnsized<kCompute, Plain>),
      SPVRT_HOOK(vkCmdDraw, draw),
      SPVRT_HOOK(vkCmdDrawIndexed, launchUnsized<kGraphics, Plain>),
      SPVRT_HOOK(vkCmdDrawIndirect, launchUnsized<kGraphics, Plain>),
      SPVRT_HOOK(vkCmdDrawIndexedIndirect, launchUnsized<kGraphics, Indexed>),
      SPVRT_HOOK(vkCmdDrawIndirectCount, launchUnsized<kGraphics, Plain>),
      SPVRT_HOOK(vkCmdDrawIndexedIndirectCount, launchUnsized<kGraphics, Indexed>),
      SPVRT_HOOK(vkCmdDrawMeshTasksEXT, launchGrid<kGraphics, Plain>),
      SPVRT_HOOK(vkCmdTraceRaysKHR, launchGrid<kRays, Plain>),
#ifdef VK_EXT_shader_object
      SPVRT_HOOK(vkCmdBindShadersEXT, bindShaders),
#endif
#ifdef VK_KHR_maintenance6
      SPVRT_HOOK(vkCmdPushConstants2KHR, pushConstants2<Khr>),
#endif
#ifdef VK_VERSION_1_4
      SPVRT_HOOK(vkCmdPushConstants2, pushConstants2<Plain>),
#endif
  };
  return kHooks;
}

} // namespace spvrt::layer
