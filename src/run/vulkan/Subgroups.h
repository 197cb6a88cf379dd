#pragma once

#include "run/vulkan/Device.h"

namespace spvrt::vulkan {

/// What the creation of a stage says about its subgroups.
struct Subgroups {
  /// 0 if no size is required.
  uint32_t size = 0;
  vk::PipelineShaderStageCreateFlags flags;
};

/// Gives a shader that can observe subgroups the same size in every pipeline, unless its stage asks
/// for another size or for a varying one. Throws Lacking if the device cannot give the shader such
/// subgroups, or the cooperative matrices that they are to hold.
Subgroups chooseSubgroups(const Device &device, const plan::Stage &stage,
                          const plan::Module &module);

} // namespace spvrt::vulkan
