#pragma once

#include "run/harness/Shader.h"
#include "run/plan/Plan.h"

namespace spvrt::harness {

/// The shader that a stage of a plan runs, under the stage's specialization. Throws Unsupported if
/// the module lacks that entry point.
Shader shaderOf(const plan::Stage &stage, const plan::Module &module);

} // namespace spvrt::harness
