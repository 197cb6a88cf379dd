// The four ways in which SPIR-V reaches a driver: in a shader module, in the chain of a pipeline's
// stage, either of those in a pipeline library, and in a shader object.

#include "Layer.h"

#include "support/Text.h"

#include <memory>

namespace spvrt::layer {
namespace {

using Stage = VkPipelineShaderStageCreateInfo;

/// What the program passes is constant, and may lie in read-only memory. So what leads to a
/// replacement is copied, and kept here during the call.
class Copies {
public:
  template <typename T>
  T *add(const T *items, size_t count = 1) {
    auto copy = std::make_shared<std::vector<T>>(items, items + count);
    owned.push_back(copy);
    return copy->data();
  }

  /// Null for a structure that is not known to extend a stage, and so has no known size.
  VkBaseInStructure *addLink(const VkBaseInStructure *link) {
    auto as = [&]<typename T>(const T *) {
      return reinterpret_cast<VkBaseInStructure *>(add(reinterpret_cast<const T *>(link)));
    };
#define SPVRT_COPY(type, Struct)                                                                   \
  case VK_STRUCTURE_TYPE_##type:                                                                   \
    return as(std::add_pointer_t<const Struct>())
    switch (link->sType) {
      SPVRT_COPY(SHADER_MODULE_CREATE_INFO, VkShaderModuleCreateInfo);
      SPVRT_COPY(DEBUG_UTILS_OBJECT_NAME_INFO_EXT, VkDebugUtilsObjectNameInfoEXT);
      SPVRT_COPY(PIPELINE_ROBUSTNESS_CREATE_INFO_EXT, VkPipelineRobustnessCreateInfoEXT);
      SPVRT_COPY(PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT,
                 VkPipelineShaderStageModuleIdentifierCreateInfoEXT);
      SPVRT_COPY(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
                 VkPipelineShaderStageRequiredSubgroupSizeCreateInfo);
      SPVRT_COPY(SHADER_MODULE_VALIDATION_CACHE_CREATE_INFO_EXT,
                 VkShaderModuleValidationCacheCreateInfoEXT);
      SPVRT_COPY(VALIDATION_FEATURES_EXT, VkValidationFeaturesEXT);
#ifdef VK_EXT_descriptor_heap
      SPVRT_COPY(SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT,
                 VkShaderDescriptorSetAndBindingMappingInfoEXT);
#endif
    default:
      return nullptr;
    }
  }

private:
  std::vector<std::shared_ptr<void>> owned;
};

template <typename Info>
WordSpan codeOf(const Info &info) {
  return {static_cast<const uint32_t *>(info.pCode),
          info.pCode ? info.codeSize / sizeof(uint32_t) : 0};
}

/// Saves or replaces the code of our copy of a create info, and returns the name of the original.
template <typename Info>
std::string takeCode(Info &info) {
  std::string name = state().recorder.save(codeOf(info));
  if (WordSpan other = state().recorder.replace(codeOf(info)); !other.empty()) {
    info.pCode = other.data();
    info.codeSize = other.size_bytes();
  }
  return name;
}

void missBinary(const void *data, size_t size, const char *form) {
  state().recorder.miss(digestOf({static_cast<const char *>(data), size}),
                        std::string("the program gave no SPIR-V, but ") + form);
}

/// `info` is that of a pipeline's stage, or of a shader object.
template <typename Info>
Tracked *track(const std::string &module, const Info &info) {
  capture::Use use{info.pName ? info.pName : ""};
  if (const VkSpecializationInfo *given = info.pSpecializationInfo)
    for (const VkSpecializationMapEntry &entry :
         std::span(given->pMapEntries, given->mapEntryCount))
      use.addConstant(entry.constantID, {static_cast<const char *>(given->pData), given->dataSize},
                      entry.offset, entry.size);
  if (const auto *size = findInChain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO))
    use.subgroupSize = size->requiredSubgroupSize;
  auto [tracked, isNew] = state().shaders.try_emplace({module, use, info.stage});
  if (isNew && state().recorder.isSaving())
    state().recorder.log({capture::Event::Kind::Used, module, use});
  return &*tracked;
}

/// Takes the module that lies in the chain of our copy of a stage, and returns its name.
std::string takeInline(Stage &stage, const VkShaderModuleCreateInfo &module, Copies &copies) {
  if (!state().recorder.isReplacing())
    return state().recorder.save(codeOf(module));
  for (auto *link = reinterpret_cast<VkBaseInStructure *>(&stage);;) {
    VkBaseInStructure *copy = copies.addLink(link->pNext);
    if (!copy) {
      std::string name = capture::nameOfModule(codeOf(module));
      state().recorder.miss(name, "it follows the unknown structure " +
                                      std::to_string(link->pNext->sType) + " in its chain");
      return name;
    }
    link->pNext = copy;
    link = copy;
    if (link->sType == module.sType)
      return takeCode(*reinterpret_cast<VkShaderModuleCreateInfo *>(link));
  }
}

/// Null if the stage has no SPIR-V.
Tracked *takeStage(Device &device, Stage &stage, Copies &copies) {
  if (auto known = device.modules.find(stage.module); known != device.modules.end())
    return track(known->second, stage);
  if (const auto *module = findInChain<VkShaderModuleCreateInfo>(
          stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO))
    return track(takeInline(stage, *module, copies), stage);
  if (const auto *id = findInChain<VkPipelineShaderStageModuleIdentifierCreateInfoEXT>(
          stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT))
    missBinary(id->pIdentifier, id->identifierSize, "the identifier of a cached module");
  return nullptr;
}

const VkPipelineLibraryCreateInfoKHR *librariesOf(const auto &info) {
  if constexpr (requires { info.pLibraryInfo; })
    return info.pLibraryInfo;
  else
    return findInChain<VkPipelineLibraryCreateInfoKHR>(
        info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
}

/// Where a pipeline defines no state of shaders, Vulkan ignores its stages, so they may be garbage.
bool hasStages(const VkGraphicsPipelineCreateInfo &info) {
  if (const auto *part = findInChain<VkGraphicsPipelineLibraryCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT))
    return part->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                          VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
  uint64_t flags = info.flags;
#ifdef VK_KHR_maintenance5
  if (const auto *wider = findInChain<VkPipelineCreateFlags2CreateInfoKHR>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR))
    flags = wider->flags;
#endif
  return !(flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) &&
         !(librariesOf(info) && librariesOf(info)->libraryCount > 0);
}

/// The stages of our copy of a create info, which may be changed.
template <typename Info>
std::span<Stage> stagesOf(Info &info, Copies &copies) {
  if constexpr (requires { info.stage; }) {
    return {&info.stage, 1};
  } else {
    if constexpr (std::is_same_v<Info, VkGraphicsPipelineCreateInfo>)
      if (!hasStages(info))
        return {};
    Stage *stages = copies.add(info.pStages, info.stageCount);
    info.pStages = stages;
    return {stages, info.stageCount};
  }
}

/// Returns the pipeline's shaders, with those of its libraries.
template <typename Info>
std::vector<Tracked *> takePipeline(Device &device, Info &info, Copies &copies) {
  std::vector<Tracked *> shaders;
#ifdef VK_KHR_pipeline_binary
  if (const auto *binaries = findInChain<VkPipelineBinaryInfoKHR>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
      binaries && binaries->binaryCount > 0) {
    missBinary(static_cast<const void *>(binaries->pPipelineBinaries),
               binaries->binaryCount * sizeof(uint64_t), "the binary of a pipeline");
    return shaders;
  }
#endif
  for (Stage &stage : stagesOf(info, copies))
    if (Tracked *shader = takeStage(device, stage, copies))
      shaders.push_back(shader);
  if (const VkPipelineLibraryCreateInfoKHR *libraries = librariesOf(info))
    for (VkPipeline library : std::span(libraries->pLibraries, libraries->libraryCount))
      if (auto known = device.pipelines.find(library); known != device.pipelines.end())
        shaders.insert(shaders.end(), known->second.begin(), known->second.end());
  return shaders;
}

/// `create` takes the create infos. The modules are saved first, since the driver may crash on one.
template <typename Info, typename Create>
VkResult createWith(VkDevice handle, std::span<const Info> given, VkPipeline *pipelines,
                    Copies &copies, Create create) {
  std::vector<std::vector<Tracked *>> shaders;
  const Info *infos = given.data();
  withDevice(handle, [&](Device &device) {
    std::span own(copies.add(given.data(), given.size()), given.size());
    for (Info &info : own)
      shaders.push_back(takePipeline(device, info, copies));
    if (state().recorder.isReplacing())
      infos = own.data();
  });
  VkResult result = create(infos);
  withDevice(handle, [&](Device &device) {
    for (size_t at = 0; at < shaders.size() && result != VK_OPERATION_DEFERRED_KHR; ++at)
      if (pipelines[at])
        device.pipelines[pipelines[at]] = std::move(shaders[at]);
  });
  return result;
}

template <typename Info>
VkResult VKAPI_CALL createPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                    const Info *given, const VkAllocationCallbacks *allocator,
                                    VkPipeline *pipelines) {
  Copies copies;
  return createWith(handle, std::span(given, count), pipelines, copies, [&](const Info *infos) {
    return nextOf(handle, createPipelines<Info>)(handle, cache, count, infos, allocator, pipelines);
  });
}

VkResult VKAPI_CALL createRayPipelines(VkDevice handle, VkDeferredOperationKHR operation,
                                       VkPipelineCache cache, uint32_t count,
                                       const VkRayTracingPipelineCreateInfoKHR *given,
                                       const VkAllocationCallbacks *allocator,
                                       VkPipeline *pipelines) {
  Copies copies;
  VkResult result =
      createWith(handle, std::span(given, count), pipelines, copies, [&](const auto *infos) {
        return nextOf(handle, createRayPipelines)(handle, operation, cache, count, infos, allocator,
                                                  pipelines);
      });
  if (result == VK_OPERATION_DEFERRED_KHR && state().recorder.isReplacing())
    withDevice(handle, [&](Device &device) {
      device.deferred.push_back(std::make_shared<Copies>(std::move(copies)));
    });
  return result;
}

VkResult VKAPI_CALL createShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *given,
                                       const VkAllocationCallbacks *allocator,
                                       VkShaderModule *module) {
  VkShaderModuleCreateInfo info = *given;
  std::string name;
  withDevice(handle, [&](Device &) { name = takeCode(info); });
  VkResult result = nextOf(handle, createShaderModule)(handle, &info, allocator, module);
  if (result == VK_SUCCESS)
    withDevice(handle, [&](Device &device) { device.modules[*module] = name; });
  return result;
}

#ifdef VK_EXT_shader_object
VkResult VKAPI_CALL createShaders(VkDevice handle, uint32_t count,
                                  const VkShaderCreateInfoEXT *given,
                                  const VkAllocationCallbacks *allocator, VkShaderEXT *objects) {
  std::vector<VkShaderCreateInfoEXT> infos;
  std::vector<Tracked *> shaders;
  withDevice(handle, [&](Device &) {
    infos.assign(given, given + count);
    given = infos.data();
    for (VkShaderCreateInfoEXT &info : infos) {
      bool isSpirv = info.codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
      shaders.push_back(isSpirv ? track(takeCode(info), info) : nullptr);
      if (!isSpirv)
        missBinary(info.pCode, info.codeSize, "the binary of a shader object");
    }
  });
  VkResult result = nextOf(handle, createShaders)(handle, count, given, allocator, objects);
  withDevice(handle, [&](Device &device) {
    for (size_t at = 0; at < shaders.size(); ++at)
      if (objects[at] && shaders[at])
        device.objects[objects[at]] = shaders[at];
  });
  return result;
}
#endif

template <auto Table, typename Object>
void VKAPI_CALL destroy(VkDevice handle, Object object, const VkAllocationCallbacks *allocator) {
  withDevice(handle, [&](Device &device) { (device.*Table).erase(object); });
  nextOf(handle, destroy<Table, Object>)(handle, object, allocator);
}

} // namespace

std::span<const Hook> shaderHooks() {
  static const Hook kHooks[] = {
      SPVRT_HOOK(vkCreateShaderModule, createShaderModule),
      SPVRT_HOOK(vkCreateComputePipelines, createPipelines),
      SPVRT_HOOK(vkCreateGraphicsPipelines, createPipelines),
      SPVRT_HOOK(vkCreateRayTracingPipelinesNV, createPipelines),
      SPVRT_HOOK(vkCreateRayTracingPipelinesKHR, createRayPipelines),
      SPVRT_HOOK(vkDestroyShaderModule, destroy<&Device::modules>),
      SPVRT_HOOK(vkDestroyPipeline, destroy<&Device::pipelines>),
#ifdef VK_EXT_shader_object
      SPVRT_HOOK(vkCreateShadersEXT, createShaders),
      SPVRT_HOOK(vkDestroyShaderEXT, destroy<&Device::objects>),
#endif
  };
  return kHooks;
}

} // namespace spvrt::layer
