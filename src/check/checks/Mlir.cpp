// `mlir`: each shader goes to MLIR and back, and the result is valid.

#include "check/checks/Blame.h"
#include "run/judge/Sources.h"
#include "support/Files.h"

#include <algorithm>

namespace spvrt {

Result<Verdict> checkMlir(Walk &walk) {
  const Transforms &transforms = walk.options.transforms;
  PassEffects all;
  Verdict verdict = walk.worstAmongShaders([&](size_t index) {
    Forms &shader = walk.subject->shaders[index];
    shader.mlir = throughMlir(shader.input, walk.announcer(), transforms);
    all.changed |= shader.mlir.effects.changed;
    all.guards.insert(shader.mlir.effects.guards.begin(), shader.mlir.effects.guards.end());
    return shader.mlir.verdict;
  });
  if (verdict.passed() && !walk.job.emit.empty() &&
      !walk.subject->has(Subject::Trait::Expectations))
    SPVRT_TRY(writeFile(walk.job.emit, asBytes(walk.subject->shaders.front().mlir.words)));
  if ((transforms.passes || transforms.scfPasses) && !walk.subject->shaders.empty())
    verdict.passEffects = std::move(all);
  if (verdict.passed() && transforms.any()) {
    walk.announcer()("the structural comparison");
    verdict.isSameProgram = std::ranges::all_of(walk.subject->shaders, [](const Forms &shader) {
      return run::findLikeness(shader.input.words, shader.mlir.words, run::Likeness::Changed) ==
             run::Likeness::SameProgram;
    });
  }
  return blamePass(walk, std::move(verdict),
                   [](std::span<const Forms>, const Verdict &) { return true; });
}

} // namespace spvrt
