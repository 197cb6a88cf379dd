#pragma once

#include "spvrt/Spirv.h"

#include <memory>

// Finds the rules that a module was written for, where the plain ones reject it.

namespace spvrt {

/// A module, and rules that it may be meant for.
struct Attempt {
  std::shared_ptr<const Words> words;
  ValidateOptions rules;
};

struct Fit {
  const Attempt *attempt = nullptr;
  /// Those of the attempt, with the block layouts that the module needs. If it breaks only rules of
  /// Vulkan, they waive those.
  ValidateOptions rules;
  /// What no layout cures.
  std::optional<Violation> violation;
};

/// The first attempt that some block layout makes valid, with the strictest such layout. Else the
/// first that has only the fault of the last. There must be at least one.
Fit findFit(std::span<const Attempt> attempts, const OnActivity &onActivity);

/// A note that names the layouts that `rules` allows and `given` does not, or nothing.
std::string describeLayouts(const ValidateOptions &rules, const ValidateOptions &given);

/// Whether the module declares something that OpenGL has and Vulkan lacks.
bool isForOpenGl(WordSpan words);

/// OpenGL 4.5, or else the core rules, since SPIRV-Tools knows no OpenGL for newer SPIR-V.
TargetEnv openGlEnvFor(uint32_t version);

} // namespace spvrt
