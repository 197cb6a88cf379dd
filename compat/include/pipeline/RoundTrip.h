#pragma once

#include "check/checks/Job.h"
#include "run/Run.h"
#include "support/Files.h"

namespace spvrt {

/// What `Step::phase` and `Stage::isFinalGlsl` now say.
constexpr std::string_view kRunActivity = "the Vulkan comparison";
constexpr std::string_view kDetailsStep = "details";
constexpr std::string_view kFinalGlslTitle = "GLSL, out";

} // namespace spvrt
