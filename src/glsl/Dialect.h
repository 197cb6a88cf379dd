#pragma once

#include "glsl/Source.h"
#include "spvrt/Glsl.h"

#include <string>

namespace spvrt::glsl {

/// What must be put around a source that was not written for Vulkan. The text itself is never
/// edited, so that errors point at the user's own lines.
struct Dialect {
  /// Overrides `#version` if not 0.
  int version = 0;
  std::string prologue;
  std::string epilogue;
  /// The Shadertoy channels that the prologue declares, as bits.
  unsigned channels = 0;
};

/// `source` holds the main file and then what it includes. The Shadertoy channels in
/// `cubeChannels` are cube maps, and the others 2D textures.
Dialect findDialect(const Source &source, ShaderStage stage, unsigned cubeChannels);

} // namespace spvrt::glsl
