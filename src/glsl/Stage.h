#pragma once

#include "support/Result.h"

#include <filesystem>
#include <optional>
#include <string_view>

namespace spvrt {

enum class ShaderStage : uint8_t {
  Vertex,
  TessControl,
  TessEvaluation,
  Geometry,
  Fragment,
  Compute,
  RayGeneration,
  Intersection,
  AnyHit,
  ClosestHit,
  Miss,
  Callable,
  Task,
  Mesh,
};

/// glslang's file suffix for the stage, such as `frag`.
std::string_view toString(ShaderStage stage);

/// Takes `frag`, `fs`, `fragment` and the like, in any letter case.
std::optional<ShaderStage> parseStage(std::string_view name);

/// The stage that a name such as `a.frag`, `a.FS` or `a.frag.glsl` states.
std::optional<ShaderStage> stageOfPath(const std::filesystem::path &path);

/// The stage of a GLSL file, from its name, `#pragma shader_stage` or Shadertoy's `mainImage`.
/// It is a usage error if they say nothing, or disagree.
Result<ShaderStage> findStage(const std::filesystem::path &path, std::string_view text);

} // namespace spvrt
