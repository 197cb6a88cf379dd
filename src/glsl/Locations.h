#pragma once

#include "spvrt/Core.h"

namespace spvrt::glsl {

/// glslang assigns a location also to a block whose members have their own, and Vulkan allows only
/// one or the other. This removes the block's.
void dropLocationsOfPlacedBlocks(Words &words);

} // namespace spvrt::glsl
