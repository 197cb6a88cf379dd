#include "run/vulkan/Subgroups.h"

#include "run/harness/Staged.h"
#include "spirv/binary/StatedSubgroups.h"
#include "support/Format.h"

#include <algorithm>
#include <bit>

namespace spvrt::vulkan {
namespace {

using Flag = vk::PipelineShaderStageCreateFlagBits;
using harness::AnalyzedShader;
using harness::Instruction;

/// The sizes that a stage may get, with the best first.
std::vector<uint32_t> candidateSizes(const Features &features, const plan::Stage &stage,
                                     bool canRequire) {
  uint32_t least = features.sizeControl.minSubgroupSize,
           most = features.sizeControl.maxSubgroupSize;
  if (stage.subgroupSize != 0) {
    uint32_t size = stage.subgroupSize == plan::kSmallestSubgroup  ? least
                    : stage.subgroupSize == plan::kLargestSubgroup ? most
                                                                   : stage.subgroupSize;
    if ((!canRequire && least != most) || size < least || size > most || !std::has_single_bit(size))
      throw Lacking(formatted("a required subgroup size of {} in this stage", size));
    return {size};
  }
  // Vulkan's rules take a varying size for the largest.
  if (stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT)
    return {most};
  std::vector<uint32_t> sizes{features.subgroup.subgroupSize};
  for (uint32_t size = least; canRequire && size != 0 && size <= most; size *= 2)
    sizes.push_back(size);
  return sizes;
}

} // namespace

Subgroups chooseSubgroups(const Device &device, const plan::Stage &stage,
                          const plan::Module &module) {
  Subgroups chosen{.flags = vk::PipelineShaderStageCreateFlags(stage.flags)};
  if (stage.subgroupSize == 0 && stage.flags == 0 && !harness::observesSubgroups(module.words))
    return chosen;
  const Features &features = device.features;
  const vk::PhysicalDeviceSubgroupSizeControlProperties &control = features.sizeControl;
  AnalyzedShader shader = harness::shaderOf(stage, module);
  checkMatrices(shader.module, features.products);

  // From SPIR-V 1.6 on, the size may vary unless one is required, and subgroups are full where the
  // width of the workgroup allows it.
  bool isSpirv16 = shader.module.module().version() >= 0x10600;
  bool hasKhrMatrices =
      std::ranges::any_of(shader.module.instructions(), [](const Instruction &each) {
        return each.has(binary::Trait::CooperativeMatrixType) &&
               each.opcode() != spv::Op::OpTypeCooperativeMatrixNV;
      });
  if (hasKhrMatrices && !isSpirv16) {
    if (!shader.hasWorkgroups() || !features.offers("computeFullSubgroups"))
      throw Lacking("full subgroups in this stage, which cooperative matrices need");
    chosen.flags |= Flag::eRequireFullSubgroups;
  }

  bool canRequire = features.offers("subgroupSizeControl") &&
                    (control.requiredSubgroupSizeStages & vk::ShaderStageFlags(stage.stage));
  bool mustPin = control.minSubgroupSize != control.maxSubgroupSize &&
                 !(chosen.flags & Flag::eAllowVaryingSubgroupSize);
  if (mustPin && !canRequire && isSpirv16 &&
      shader.uses.contains(shader.builtinInput(spv::BuiltIn::SubgroupSize)))
    throw Lacking("a fixed subgroup size in this stage of a module of SPIR-V 1.6");

  bool requiresSize = canRequire && (stage.subgroupSize != 0 || mustPin);
  bool mustBeFull = hasKhrMatrices || (chosen.flags & Flag::eRequireFullSubgroups);
  auto [x, y, z] = shader.workgroupSize();
  binary::SubgroupSizes needed = binary::statedSubgroupSizes(shader.module.module(), shader.name);
  for (uint32_t size : candidateSizes(features, stage, canRequire)) {
    bool hasTooMany =
        requiresSize && 1.0 * x * y * z > 1.0 * size * control.maxComputeWorkgroupSubgroups;
    if (shader.hasWorkgroups() && (hasTooMany || (mustBeFull && x % size != 0)))
      continue;
    // Another size is not tried, since a version that states nothing would not get it too.
    if (!needed.contains(size))
      throw Lacking(formatted("the {} that the kernel needs: this run has {}; see --subgroup-size",
                              needed.describe(), size));
    chosen.size = requiresSize ? size : 0;
    return chosen;
  }
  throw Lacking(formatted("{} for workgroups of {}x{}x{}",
                          mustBeFull ? "full subgroups" : "a fixed subgroup size", x, y, z));
}

} // namespace spvrt::vulkan
