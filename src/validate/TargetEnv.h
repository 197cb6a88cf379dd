#pragma once

#include "support/Result.h"

#include <string_view>
#include <vector>

namespace spvrt {

/// The version word of a module's header.
constexpr uint32_t spirvVersion(uint32_t major, uint32_t minor) { return major << 16 | minor << 8; }

/// The API whose rules a module is held to.
struct TargetEnv {
  /// As SPIRV-Tools spells it.
  std::string_view name = "vulkan1.1";
  /// The newest SPIR-V that it takes.
  uint32_t spirv = spirvVersion(1, 3);
  /// The x of Vulkan 1.x, or -1 for another API.
  int vulkanMinor = 1;

  bool isVulkan() const { return vulkanMinor >= 0; }
};

/// Takes names such as `vulkan1.2` and `spv1.5`, in any letter case.
Result<TargetEnv> parseTargetEnv(std::string_view name);

/// The Vulkan environments that take a SPIR-V version, oldest first.
std::vector<TargetEnv> vulkanEnvsFor(uint32_t version);

/// The environment with only the core rules of a SPIR-V version, or of the newest known.
TargetEnv universalEnvFor(uint32_t version);

} // namespace spvrt
