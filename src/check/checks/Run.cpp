// `run`: the exported module gives the bits of the original on Vulkan.

#include "check/checks/Blame.h"

namespace spvrt {

Result<Verdict> checkRun(Walk &walk) {
  auto verdicts = walk.execute(walk.subject->shaders, walk.hasGlsl(), walk.job.keep);
  if (!verdicts)
    return verdicts.error();
  walk.runs = std::move(*verdicts);
  return blamePass(walk, walk.runs.front(),
                   [&](std::span<const Forms> forms, const Verdict &failure) {
                     auto again = walk.execute(forms, false, {}, &failure);
                     return again && !again->front().failed();
                   });
}

} // namespace spvrt
