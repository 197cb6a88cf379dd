// `mlir`: each shader goes to MLIR and back, and the result is valid.

#include "check/checks/Blame.h"

namespace spvrt {

Result<Verdict> checkMlir(Walk &walk) {
  Verdict verdict = walk.worstAmongShaders([&](size_t index) {
    Forms &shader = walk.subject->shaders[index];
    shader.mlir = throughMlir(shader.input.words, shader.input.rules, walk.announcer(),
                              walk.options.transforms);
    return shader.mlir.verdict;
  });
  return blamePass(walk, std::move(verdict),
                   [](std::span<const Forms>, const Verdict &) { return true; });
}

} // namespace spvrt
