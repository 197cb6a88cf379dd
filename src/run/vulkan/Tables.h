#pragma once

#include "run/vulkan/Pipeline.h"
#include "run/vulkan/Resources.h"

namespace spvrt::vulkan {

/// The shader binding tables of one step.
struct Tables {
  Buffer buffer;
  /// By `plan::RayTracing::Table`.
  std::array<vk::StridedDeviceAddressRegionKHR, 4> regions{};
};

Tables makeTables(const plan::RayTracing &rays, const Pipeline &pipeline, Resources &resources);

} // namespace spvrt::vulkan
