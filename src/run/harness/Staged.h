#pragma once

#include "run/harness/AnalyzedShader.h"
#include "run/plan/Plan.h"

namespace spvrt::harness {

/// The shader that a stage of a plan runs, under the stage's specialization. Throws Unsupported if
/// the module lacks that entry point.
AnalyzedShader shaderOf(const plan::Stage &stage, const plan::Module &module);

} // namespace spvrt::harness
