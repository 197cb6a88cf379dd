#pragma once

#include "run/harness/Index.h"

namespace spvrt::harness {

/// Whether a block keeps the rules of the scalar layout, which are Vulkan's loosest: every part has
/// its place, is aligned to its scalars, and overlaps no other.
bool hasScalarLayout(const Index &index, Id block);

} // namespace spvrt::harness
