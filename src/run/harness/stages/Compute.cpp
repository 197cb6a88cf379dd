#include "run/harness/stages/Compute.h"

#include "support/Format.h"

#include <algorithm>
#include <numeric>

namespace spvrt::harness {
namespace {

/// Whether the shader numbers its invocations across workgroups of this size, as opposed to giving
/// each workgroup an item of its own, however large the workgroup is.
bool numbersAcrossGroups(const AnalyzedShader &shader, uint32_t size) {
  if (size == 1 || shader.uses.contains(shader.builtinInput(spv::BuiltIn::GlobalInvocationId)))
    return true;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      bool shifts = instruction.opcode() == Op::OpShiftLeftLogical;
      for (size_t operand = shifts; operand < 2 && (shifts || instruction.opcode() == Op::OpIMul);
           ++operand)
        for (uint64_t value : shader.module.value(instruction.operand(operand)))
          if ((shifts ? uint64_t{1} << value % 64 : value) == size)
            return true;
    }
  return false;
}

} // namespace

Compute::Compute(const StageContext &context, std::string_view kind) : Stage(context) {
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
  for (size_t axis = 0; axis < 3; ++axis) {
    keepsInvocations[axis] = isCompute() && !keepsHost && original.axes[axis] &&
                             numbersAcrossGroups(original, size[axis]);
    for (const AnalyzedShader *version : versions)
      if (uint32_t own = version->workgroupSize()[axis]; keepsInvocations[axis])
        multiples[axis] = std::lcm(multiples[axis], own / std::gcd(own, size[axis]));
    groups[axis] = roundUp(inputs.dispatch.value_or(groups)[axis], axis);
  }
  draft.plan.steps.push_back({.arguments = {groups[0], groups[1], groups[2]}});
  double total = 1;
  for (size_t axis = 0; axis < 3; ++axis)
    total *= static_cast<double>(size[axis]) * groups[axis];
  invocations = static_cast<uint64_t>(std::min(total, 0x1p32));

  for (const AnalyzedShader *version : versions) {
    size = version->workgroupSize();
    for (size_t axis = 0; axis < 3; ++axis)
      draft.requireLimit(formatted("max{}WorkGroupSize[{}]", kind, axis), size[axis]);
    draft.requireLimit(formatted("max{}WorkGroupInvocations", kind),
                       uint64_t{size[0]} * size[1] * size[2]);
    draft.requireLimit(formatted("max{}SharedMemorySize", kind), version->sharedBytes());
  }
}

plan::Program Compute::program(const AnalyzedShader &version) const {
  plan::Program modules(kOwnModules, {{}, "main"});
  modules[0] = {Words(version.words.begin(), version.words.end()), version.name};
  return modules;
}

void Compute::vary(plan::Launch &launch, Filler &random) const {
  bool isWide = random.percent(15);
  size_t wideAxis = original.axes[1] || original.axes[2] ? random.below(3) : 0;
  for (size_t axis = 0; axis < 3; ++axis) {
    auto count = static_cast<uint32_t>(isWide && axis == wideAxis ? 17 : 1 + random.below(4));
    // Small workgroups need more to reach past a tile.
    if (isWide && axis == wideAxis && random.percent(50) && isCompute())
      count = std::max(count, 300 / original.workgroupSize()[axis]);
    if (launch.source == plan::Launch::Source::Single)
      launch.arguments[axis] = 1;
    else if (original.axes[axis] && !inputs.dispatch)
      launch.arguments[axis] = roundUp(count, axis);
  }
}

/// Versions with different workgroup sizes get the same invocations.
void Compute::place(const plan::Launch &launch, const AnalyzedShader &version,
                    plan::Plan &plan) const {
  Stage::place(launch, version, plan);
  for (size_t axis = 0; axis < 3; ++axis)
    if (keepsInvocations[axis] && launch.source != plan::Launch::Source::Single)
      plan.steps[draft.before.size()].arguments[axis] = uint64_t{launch.arguments[axis]} *
                                                        original.workgroupSize()[axis] /
                                                        version.workgroupSize()[axis];
}

uint64_t Compute::invocationsOf(const plan::Launch &launch) const {
  uint64_t count = 1;
  for (size_t axis = 0; axis < 3; ++axis)
    count = std::min(count * launch.arguments[axis], uint64_t{1} << 32) *
            original.workgroupSize()[axis];
  return count;
}

std::vector<plan::Launch> Compute::smallerThan(const plan::Launch &launch) const {
  std::vector<plan::Launch> smaller;
  for (size_t axis = 0; axis < 3 && !inputs.dispatch; ++axis) {
    uint32_t groups = launch.arguments[axis];
    std::vector<uint32_t> counts{0, groups / 2};
    // With steps of all magnitudes, a threshold is reached in a logarithmic number of launches.
    for (uint32_t step = groups / 8; step >= 8; step /= 4)
      counts.push_back(groups - step);
    counts.push_back(groups - multiples[axis]);
    for (uint32_t count : counts)
      if (count = roundUp(std::max(count, 1U), axis); count < groups && count < 1U << 24)
        smaller.emplace_back(launch).arguments[axis] = count;
  }
  return smaller;
}

std::vector<std::string> Compute::options(const plan::Launch &launch) const {
  const auto &[x, y, z, unused] = launch.arguments;
  return {"--dispatch", formatted("{}x{}x{}", x, y, z)};
}

uint32_t Compute::roundUp(uint32_t groups, size_t axis) const {
  return (groups + multiples[axis] - 1) / multiples[axis] * multiples[axis];
}

std::unique_ptr<Stage> makeCompute(const StageContext &context) {
  return std::make_unique<Compute>(context, "Compute");
}

} // namespace spvrt::harness
