#pragma once

#include <cstdint>
#include <string_view>

// Tables from Vulkan's registry. Their lists are separated by spaces. A provider is a version or an
// extension.

namespace spvrt::vulkan {

struct FeatureStruct {
  std::string_view name;
  uint32_t type;
  std::string_view providers, members;
};

/// One way to allow a SPIR-V capability or extension.
struct Enabler {
  std::string_view spirvName, providers, structName, feature, property;
};

struct Dependency {
  std::string_view extension, needs;
};

#include "run/FeatureTables.inc"

} // namespace spvrt::vulkan
