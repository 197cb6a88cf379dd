// `glsl_run`: the GLSL gives the bits of the original on Vulkan.

#include "check/checks/Blame.h"

#include <algorithm>

namespace spvrt {

Result<Verdict> checkGlslRun(Walk &walk) {
  if (walk.runs.empty())
    return Verdict::skipped(Kind::NeedsOtherCheck, "the run check did not finish");
  if (!walk.hasGlsl())
    return *walk.verdictOf("glsl");
  auto end = walk.runs.end() - walk.subject->has(Subject::Trait::Expectations);
  auto worst = std::min_element(walk.runs.begin() + 1, end, [](const Verdict &a, const Verdict &b) {
    return isWorse(a.status, b.status);
  });
  walk.worstLeg = worst - walk.runs.begin() - 1;
  return blameLeg(walk, *worst, worst - walk.runs.begin());
}

} // namespace spvrt
