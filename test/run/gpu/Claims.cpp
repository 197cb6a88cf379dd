// A device that offers all that Vulkan's registry lists, so that the validation layer sees how each
// feature is used. It compiles and executes nothing.

#include "Driver.h"

#include "run/vulkan/FeatureTables.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <vector>

namespace simulated {
namespace {

using spvrt::vulkan::kFeatureStructs;

template <typename T>
VkResult enumerate(const std::vector<T> &all, uint32_t *count, T *items) {
  *count = items ? std::min<uint32_t>(*count, all.size()) : all.size();
  if (items)
    std::copy_n(all.begin(), *count, items);
  return VK_SUCCESS;
}

VkResult enumerateExtensions(VkPhysicalDevice, const char *, uint32_t *count,
                             VkExtensionProperties *items) {
  std::set<std::string_view> names;
  auto add = [&](std::string_view list) {
    for (auto part : std::views::split(list, ' '))
      names.emplace(&*part.begin(), std::ranges::distance(part));
  };
  for (const auto &each : kFeatureStructs)
    add(each.providers);
  for (const auto &each : spvrt::vulkan::kEnablers)
    add(each.providers);
  for (const auto &each : spvrt::vulkan::kDependencies)
    add(each.extension);
  add("VK_KHR_deferred_host_operations VK_KHR_pipeline_library");
  std::vector<VkExtensionProperties> all;
  // The portability subset takes features away.
  for (std::string_view name : names)
    if (!name.starts_with("VK_VERSION") && name != "VK_KHR_portability_subset")
      name.copy(all.emplace_back(VkExtensionProperties{.specVersion = 1}).extensionName,
                name.size());
  return enumerate(all, count, items);
}

void getFeatures(VkPhysicalDevice, VkPhysicalDeviceFeatures2 *features) {
  for (auto *next = reinterpret_cast<VkBaseOutStructure *>(features); next; next = next->pNext)
    for (const auto &known : kFeatureStructs)
      if (known.type == static_cast<uint32_t>(next->sType))
        std::fill_n(reinterpret_cast<VkBool32 *>(next + 1),
                    std::ranges::count(known.members, ' ') + 1, VK_TRUE);
}

VkResult createDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                      const VkAllocationCallbacks *allocator, VkDevice *device) {
  VkDeviceCreateInfo plain{.sType = info->sType,
                           .queueCreateInfoCount = info->queueCreateInfoCount,
                           .pQueueCreateInfos = info->pQueueCreateInfos};
  return REAL(vkCreateDevice)(physical, &plain, allocator, device);
}

constexpr auto kCreatePipeline = [](auto, auto, auto, auto, auto, VkPipeline *pipeline) {
  *pipeline = reinterpret_cast<VkPipeline>(new char);
  return VK_SUCCESS;
};

/// A single shape, of 16x16 halves.
template <typename Shape, VkStructureType Type>
VkResult getMatrixShapes(VkPhysicalDevice, uint32_t *count, Shape *shapes) {
  Shape shape{.sType = Type,
              .MSize = 16,
              .NSize = 16,
              .KSize = 16,
              .scope = decltype(Shape::scope)(VK_SCOPE_SUBGROUP_NV)};
  return enumerate<Shape>({shape}, count, shapes);
}

constexpr auto kListNothing = [](auto, uint32_t *count, auto *) {
  *count = 0;
  return VK_SUCCESS;
};

} // namespace

const Hooks &claimHooks() {
  static const Hooks hooks{
      HOOK(vkEnumerateDeviceExtensionProperties, enumerateExtensions),
      HOOK(vkGetPhysicalDeviceFeatures2, getFeatures),
      HOOK(vkGetPhysicalDeviceFeatures, ([](auto, VkPhysicalDeviceFeatures *features) {
             std::fill_n(reinterpret_cast<VkBool32 *>(features),
                         sizeof *features / sizeof(VkBool32), VK_TRUE);
           })),
      HOOK(vkCreateDevice, createDevice),
      HOOK(vkCreateComputePipelines, kCreatePipeline),
      HOOK(vkCreateGraphicsPipelines, kCreatePipeline),
      HOOK(vkDestroyPipeline,
           ([](auto, auto pipeline, auto) { delete reinterpret_cast<char *>(pipeline); })),
      HOOK(vkCmdBindPipeline, ([](auto...) {})),
      HOOK(vkQueueSubmit, ([](auto...) { return VK_SUCCESS; })),
      HOOK(vkGetPhysicalDeviceCooperativeMatrixPropertiesNV,
           (getMatrixShapes<VkCooperativeMatrixPropertiesNV,
                            VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_NV>)),
#ifdef VK_NV_cooperative_vector
      HOOK(vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV, kListNothing),
      HOOK(vkGetPhysicalDeviceCooperativeVectorPropertiesNV, kListNothing),
#endif
  };
  return hooks;
}

} // namespace simulated
