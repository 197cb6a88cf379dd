// `glsl_proof`: the GLSL of each entry point refines the original, for all inputs.

#include "check/checks/Proving.h"

namespace spvrt {

Result<Verdict> checkGlslProof(Walk &walk) {
  return proveAllShaders(walk, [&](size_t index) {
    Forms &shader = walk.subject->shaders[index];
    std::optional<Verdict> all;
    for (GlslLeg &leg : shader.glsl) {
      Verdict own = proveShader(walk, shader, leg.words, leg.entryPoint.name, leg.proven);
      if (!own.passed() && shader.glsl.size() > 1)
        own.reason.insert(0, "entry point '" + leg.entryPoint.name + "': ");
      if (!own.passed() && !walk.unprovedLeg)
        walk.unprovedLeg = &leg - shader.glsl.data();
      joinProofs(all, std::move(own));
    }
    return *all; // `glsl` passes only if there is a leg.
  });
}

} // namespace spvrt
