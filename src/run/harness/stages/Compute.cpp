#include "run/harness/stages/Stage.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

/// A lower bound of the bytes that a type takes.
uint64_t packedSize(const Index &index, Id type) {
  if (index.scalar(type).bits || index.isAddress(type))
    return index.isAddress(type) ? 8 : index.scalar(type).size();
  if (index[type].opcode() != Op::OpTypeStruct)
    return index.length(type) * packedSize(index, index.element(type));
  uint64_t size = 0;
  for (size_t member = 0; member < index[type].operands.size(); ++member)
    size += packedSize(index, index[type].operand(member));
  return size;
}

uint64_t sharedMemory(const Shader &shader) {
  uint64_t plain = 0, aliased = 0;
  for (const auto &[variable, use] : shader.uses)
    if (shader.index.storage(variable) == spv::StorageClass::Workgroup) {
      Id type = shader.index.contents(variable);
      if (shader.index.decoration(type, spv::Decoration::Block))
        aliased = std::max(aliased, packedSize(shader.index, type));
      else
        plain += packedSize(shader.index, type);
    }
  return plain + aliased;
}

class Compute final : public Stage {
public:
  explicit Compute(const StageContext &context) : Stage(context, VK_SHADER_STAGE_COMPUTE_BIT) {
    std::array<uint32_t, 3> size = original.workgroupSize(), groups{1, 1, 1};
    // Workgroups that a shader cannot tell apart would race for the same memory.
    bool isLine = !original.axes[1] && !original.axes[2];
    for (size_t axis = 0; axis < 3; ++axis) {
      if (!original.axes[axis])
        continue;
      if (axis < 2 && inputs.imageSize)
        groups[axis] = ((*inputs.imageSize)[axis] - 1) / size[axis] + 1;
      else if (isLine)
        groups[axis] = std::clamp(256 / size[axis], 2U, 64U);
      else
        groups[axis] = axis == 2 ? 2 : std::clamp(kDefaultImageSize[axis] / size[axis], 2U, 8U);
    }
    groups = inputs.dispatch.value_or(groups);
    draft.plan.steps.push_back({.arguments = {groups[0], groups[1], groups[2]}});
    double total = 1;
    for (size_t axis = 0; axis < 3; ++axis)
      total *= static_cast<double>(size[axis]) * groups[axis];
    invocations = static_cast<uint64_t>(std::min(total, 0x1p32));

    for (const Shader *version : versions) {
      size = version->workgroupSize();
      for (size_t axis = 0; axis < 3; ++axis)
        draft.requireLimit("maxComputeWorkGroupSize[" + std::to_string(axis) + "]", size[axis]);
      draft.requireLimit("maxComputeWorkGroupInvocations", uint64_t{size[0]} * size[1] * size[2]);
      draft.requireLimit("maxComputeSharedMemorySize", sharedMemory(*version));
    }
  }

  plan::Program program(const Shader &version) const override {
    plan::Program modules(kOwnModules, {{}, "main"});
    modules[0] = {Words(version.words.begin(), version.words.end()), version.name};
    return modules;
  }
};

} // namespace

std::unique_ptr<Stage> makeCompute(const StageContext &context) {
  return std::make_unique<Compute>(context);
}

} // namespace spvrt::harness
