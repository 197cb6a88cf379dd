#pragma once

#include "run/harness/stages/Stage.h"

namespace spvrt::harness {

/// A stage that is launched as a grid of workgroups. Task and mesh shaders build on it.
class Compute : public Stage {
public:
  /// `kind` is the stage's word in the names of Vulkan's limits.
  Compute(const StageContext &context, std::string_view kind);

  plan::Program program(const AnalyzedShader &version) const override;
  void vary(plan::Launch &launch, Filler &random) const final;
  void place(const plan::Launch &launch, const AnalyzedShader &version,
             plan::Plan &plan) const final;
  uint64_t invocationsOf(const plan::Launch &launch) const final;
  std::vector<plan::Launch> smallerThan(const plan::Launch &launch) const final;
  std::vector<std::string> options(const plan::Launch &launch) const final;
  uint32_t roundUp(uint32_t groups, size_t axis) const final;

private:
  /// In the other stages, each workgroup has outputs of its own.
  bool isCompute() const { return stage == VK_SHADER_STAGE_COMPUTE_BIT; }

  /// Whether the versions get the same invocations along each axis, or else the same workgroups.
  std::array<bool, 3> keepsInvocations{};
  /// The original's workgroups come in multiples of these, so that each version has whole ones.
  std::array<uint32_t, 3> multiples{1, 1, 1};
};

} // namespace spvrt::harness
