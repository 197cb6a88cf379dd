#pragma once

#include "glsl/Stage.h"
#include "support/Words.h"

#include <string>
#include <vector>

namespace spvrt {

struct EntryPoint {
  std::string name;
  /// SPIR-V's execution model.
  uint32_t model = 0;
  /// Nothing for a model that GLSL lacks, such as Kernel.
  std::optional<ShaderStage> stage;
};

/// The entry points of a valid module, in its order.
std::vector<EntryPoint> findEntryPoints(WordSpan words);

/// Vulkan GLSL for one entry point of a valid module, from SPIRV-Cross.
///
/// The error is `Unsupported` where GLSL cannot say the module, or SPIRV-Cross declines it. Any
/// other is a fault in SPIRV-Cross, which may also crash or hang the calling process.
Result<std::string> emitGlsl(WordSpan words, const EntryPoint &entryPoint);

} // namespace spvrt
