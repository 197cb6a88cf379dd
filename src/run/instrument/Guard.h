#pragma once

#include "run/instrument/Instrument.h"

namespace spvrt::instrument {

/// The host's side of one instrumented copy: its buffers in a plan, and its report in an outcome.
struct Guard {
  Setting setting;
  Layout layout;
  uint32_t pipeline = 0;
  VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;

  static constexpr uint32_t kResources = 3;
  /// Appends `kResources` resources. Each of the launch's rays may need a word.
  void addBuffers(plan::Plan &plan, const plan::Form &form, plan::Start start, double rays) const;
  /// `end` is the number of resources that the plan had after `addBuffers`.
  plan::Profile readReport(const plan::Plan &plan, const plan::Outcome &outcome, size_t end,
                           uint32_t budget) const;
};

} // namespace spvrt::instrument
