#pragma once

#include "run/vulkan/Tables.h"

namespace spvrt::vulkan {

/// What the commands of a dispatch or a draw refer to, and so must outlive their submission.
struct StepObjects {
  vk::raii::DescriptorPool pool = nullptr;
  vk::raii::Framebuffer framebuffer = nullptr;
  Buffer indirect;
  Tables tables;
  /// Of a timed plan, before and after the step.
  vk::raii::QueryPool timestamps = nullptr;
};

/// Records a dispatch or a draw.
StepObjects recordPipeline(const plan::Step &step, const Pipeline &pipeline, Resources &resources);

/// After the submission. Nothing if the steps were not timed.
std::optional<double> secondsOf(std::span<const StepObjects> steps, const Device &device);

void recordClear(const plan::Step &step, Resources &resources);

} // namespace spvrt::vulkan
