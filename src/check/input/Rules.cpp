#include "check/input/Rules.h"

#include "spirv/binary/Module.h"

#include <algorithm>
#include <set>

namespace spvrt {
namespace {

struct Layout {
  bool ValidateOptions::*isAllowed;
  /// The feature or extension by which a device offers it.
  std::string_view feature;
};

/// The loosest come first.
constexpr std::array<Layout, 4> kLayouts{{
    {&ValidateOptions::workgroupScalarBlockLayout,
     "workgroupMemoryExplicitLayoutScalarBlockLayout"},
    {&ValidateOptions::scalarBlockLayout, "scalarBlockLayout"},
    {&ValidateOptions::uniformBufferStandardLayout, "uniformBufferStandardLayout"},
    {&ValidateOptions::relaxedBlockLayout, "VK_KHR_relaxed_block_layout"},
}};

/// Takes away each layout that was not given, and that the module can do without.
Fit tighten(Fit fit, const OnActivity &onActivity) {
  for (const Layout &layout : kLayouts) {
    announce(onActivity, "spirv-val");
    bool &isAllowed = fit.rules.*layout.isAllowed;
    isAllowed = fit.attempt->rules.*layout.isAllowed;
    isAllowed = isAllowed || findViolation(*fit.attempt->words, fit.rules);
  }
  return fit;
}

} // namespace

Fit findFit(std::span<const Attempt> attempts, const OnActivity &onActivity) {
  std::vector<Fit> fits;
  for (const Attempt &attempt : attempts) {
    Fit &fit = fits.emplace_back(Fit{&attempt, attempt.rules});
    for (const Layout &layout : kLayouts)
      fit.rules.*layout.isAllowed = true;
    announce(onActivity, "spirv-val");
    fit.violation = findViolation(*attempt.words, fit.rules);
    if (!fit.violation)
      return tighten(fit, onActivity);
  }
  // Assembly may obey the core rules as one version of SPIR-V, and not as another.
  std::vector<Fit> obeying = fits;
  std::erase_if(obeying, [&](const Fit &fit) {
    announce(onActivity, "spirv-val");
    return !fit.rules.env.isVulkan() ||
           findViolation(*fit.attempt->words, {universalEnvFor(fit.rules.env.spirv)});
  });
  const std::vector<Fit> &choice = obeying.empty() ? fits : obeying;
  Fit best = *std::ranges::find_if(choice, [&](const Fit &fit) {
    return fit.violation->message == choice.back().violation->message;
  });
  announce(onActivity, "spirv-val");
  auto broken = obeying.empty() ? std::nullopt : findBrokenRules(*best.attempt->words, best.rules);
  if (!broken)
    return best;
  best.rules.waivedRules = std::move(*broken);
  return tighten(best, onActivity);
}

std::string describeLayouts(const ValidateOptions &rules, const ValidateOptions &given) {
  std::string note;
  for (const Layout &layout : kLayouts)
    if (rules.*layout.isAllowed && !(given.*layout.isAllowed))
      note.append(note.empty() ? "its block layout needs " : " and ").append(layout.feature);
  return note;
}

bool isForOpenGl(WordSpan words) {
  using enum spv::Op;
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module)
    return false;
  std::set<binary::Id> located;
  bool hasHits = false;
  for (const binary::Instruction &each : module->instructions()) {
    auto has = [&](spv::Op opcode, size_t operand, auto value) {
      return each.opcode() == opcode && each.operand(operand) == static_cast<uint32_t>(value);
    };
    if (has(OpDecorate, 1, spv::Decoration::Location))
      located.insert(each.operand(0));
    bool isLooseUniform =
        has(OpVariable, 0, spv::StorageClass::UniformConstant) && located.contains(each.result);
    hasHits |= has(OpCapability, 0, spv::Capability::RayTracingKHR) ||
               has(OpCapability, 0, spv::Capability::RayTracingNV);
    // In Vulkan, InstanceId is only the instance that a ray has hit.
    bool isOwnBuiltIn = has(OpDecorate, 1, spv::Decoration::BuiltIn) &&
                        (has(OpDecorate, 2, spv::BuiltIn::VertexId) ||
                         (has(OpDecorate, 2, spv::BuiltIn::InstanceId) && !hasHits));
    if (isLooseUniform || isOwnBuiltIn || has(OpCapability, 0, spv::Capability::AtomicStorage) ||
        has(OpExecutionMode, 1, spv::ExecutionMode::OriginLowerLeft) ||
        has(OpExecutionMode, 1, spv::ExecutionMode::PixelCenterInteger))
      return true;
  }
  return false;
}

TargetEnv openGlEnvFor(uint32_t version) {
  TargetEnv env = *parseTargetEnv("opengl4.5");
  return version <= env.spirv ? env : universalEnvFor(version);
}

} // namespace spvrt
