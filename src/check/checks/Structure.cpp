// `structure`: the exported module is the same program as the original.

#include "check/checks/Walk.h"
#include "support/Format.h"
#include "support/Text.h"

namespace spvrt {

Result<Verdict> checkStructure(Walk &walk) {
  walk.announcer()("the structural comparison");
  return walk.worstAmongShaders([&](size_t index) {
    const Forms &shader = walk.subject->shaders[index];
    Result<std::vector<Difference>> differences = diff(shader.input.words, shader.mlir.words);
    if (!differences)
      return failureOf(differences.error(), Kind::InvalidOutput);
    if (differences->empty())
      return Verdict::pass();
    return Verdict::fail(Kind::StructureDiffers,
                         formatted("not the same program: {}\n{}", differences->front().what,
                                   trim(toString(*differences))));
  });
}

} // namespace spvrt
