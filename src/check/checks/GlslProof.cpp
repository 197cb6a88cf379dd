// `glsl_proof`: the GLSL of each entry point refines the original, for all inputs.

#include "check/checks/Proving.h"
#include "spirv/edit/Extract.h"

namespace spvrt {

Result<Verdict> checkGlslProof(Walk &walk) {
  return proveAllShaders(walk, [&](size_t index) {
    Forms &shader = walk.subject->shaders[index];
    std::optional<Verdict> all;
    edit::Extractor extractor(shader.input.words);
    for (GlslLeg &leg : shader.glsl) {
      // A pass may have changed the entry points.
      std::optional<size_t> entry =
          extractor.find(leg.entryPoint.name, spv::ExecutionModel(leg.entryPoint.model));
      edit::Extracted original =
          entry ? extractor.extract(*entry) : edit::Extracted{shader.input.words};
      Verdict own = proveShader(walk, original.words, leg.words, leg.entryPoint.name, leg.proven);
      for (uint32_t &suspect : own.traces[0].suspects)
        suspect = original.originOf(suspect);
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
