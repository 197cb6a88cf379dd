#pragma once

#include "run/plan/Plan.h"
#include "run/vulkan/Matrices.h"

#include <set>

namespace spvrt::vulkan {

/// What to enable on a device.
struct Needs {
  std::set<std::string> extensions;
  /// The indices of a feature struct and of its member.
  std::set<std::pair<uint32_t, uint32_t>> features;
  bool addresses = false;

  bool operator==(const Needs &) const = default;
  bool includes(const Needs &other) const;
  void add(const Needs &other);
};

/// The `pNext` chain of feature structs, headed by VkPhysicalDeviceFeatures2.
class FeatureChain {
public:
  VkBool32 &at(uint32_t structIndex, uint32_t member);
  void *link();

private:
  /// Each holds `sType`, `pNext` and the members.
  std::map<uint32_t, std::vector<uint64_t>> structs;
};

/// What a physical device offers, and what modules need of it. The rules are those of the registry.
class Features {
public:
  Features(const vk::raii::PhysicalDevice &device, uint32_t version);

  /// Throws Lacking.
  Needs needsOf(const plan::Plan &plan, const plan::Program &program) const;

  bool offers(std::string_view feature) const;

  vk::PhysicalDeviceSubgroupProperties subgroup;
  std::vector<MatrixProduct> products;
  /// Zeros where the device lacks the extension.
  vk::PhysicalDeviceSubgroupSizeControlProperties sizeControl;
  vk::PhysicalDeviceMeshShaderPropertiesEXT mesh;
  vk::PhysicalDeviceRayTracingPipelinePropertiesKHR rays;
  vk::PhysicalDeviceAccelerationStructurePropertiesKHR structures;

private:
  /// Whether one of the versions and extensions in a list is offered. If so it is added to `needs`.
  bool provide(std::string_view providers, Needs &needs) const;
  bool enable(std::string_view feature, Needs &needs, std::string_view structName = {}) const;
  bool hasProperty(std::string_view name) const;
  void enableSpirv(const std::vector<std::string_view> &names, std::string_view what,
                   Needs &needs) const;
  void addModule(const plan::Module &module, vk::ShaderStageFlags stage, Needs &needs) const;

  uint32_t version;
  std::set<std::string, std::less<>> extensions;
  std::set<std::pair<uint32_t, uint32_t>> supported;
  /// By capability, for those that a device may have in some stages only.
  std::map<std::string_view, vk::ShaderStageFlags> stagesWith;
  uint32_t longestVector = 4;
  vk::PhysicalDeviceFloatControlsProperties floatControls;
};

/// Renames SPV_EXT_physical_storage_buffer to its KHR form, which has the same instructions. The
/// EXT form needs a Vulkan extension that must not be enabled beside the core feature.
void promoteExtensions(Words &module);

} // namespace spvrt::vulkan
