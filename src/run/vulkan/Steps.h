#pragma once

#include "run/vulkan/Pipeline.h"
#include "run/vulkan/Resources.h"

namespace spvrt::vulkan {

/// Carries out a dispatch or a draw, and waits for it.
void runPipeline(const Device &device, const plan::Plan &plan, const plan::Step &step,
                 const Pipeline &pipeline, Resources &resources);

/// Carries out a clear, and waits for it.
void runClear(const plan::Step &step, Resources &resources);

} // namespace spvrt::vulkan
