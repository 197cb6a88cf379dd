#pragma once

#include "model/view/Module.h"

namespace spvrt::harness {

/// Whether a block keeps the rules of the scalar layout, which are Vulkan's loosest: every part has
/// its place, is aligned to its scalars, and overlaps no other.
bool hasScalarLayout(const model::Module &module, model::Id block);

} // namespace spvrt::harness
