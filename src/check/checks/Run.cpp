// `run`: the exported module gives the bits of the original on Vulkan.

#include "check/checks/Blame.h"
#include "check/checks/Counterexamples.h"

namespace spvrt {

Result<Verdict> checkRun(Walk &walk) {
  auto verdicts = walk.execute(walk.subject->shaders, walk.hasGlsl(), walk.job.keep);
  if (!verdicts)
    return verdicts.error();
  walk.runs = std::move(*verdicts);
  Result<std::optional<Refutation>> refutation = refute(walk, walk.runs.front());
  if (!refutation)
    return refutation.error();
  const run::Inputs *inputs = *refutation ? &(*refutation)->inputs : nullptr;
  if (*refutation)
    walk.runs.front() = (*refutation)->failure;
  return blamePass(walk, walk.runs.front(),
                   [&](std::span<const Forms> forms, const Verdict &failure) {
                     auto again = walk.execute(forms, false, {}, &failure, inputs);
                     return again && !again->front().failed();
                   });
}

} // namespace spvrt
