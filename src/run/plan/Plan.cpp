#include "run/plan/Plan.h"

#include <algorithm>

namespace spvrt::plan {

Shape Shape::level(uint32_t index) const {
  Shape result = *this;
  for (uint32_t *extent : {&result.width, &result.height, &result.depth})
    *extent = index < 32 ? std::max(*extent >> index, 1U) : 1;
  result.levels = 1;
  return result;
}

uint64_t Shape::texelsBefore(uint32_t index) const {
  uint64_t sum = 0;
  for (uint32_t earlier = 0; earlier < index; ++earlier)
    sum += level(earlier).texels();
  return sum;
}

VkShaderStageFlags Pipeline::stageFlags() const {
  VkShaderStageFlags flags = 0;
  for (const Stage &each : stages)
    flags |= each.stage;
  return flags;
}

} // namespace spvrt::plan
