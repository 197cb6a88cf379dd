// `glsl`: each entry point of the exported module goes back to GLSL that compiles, with the same
// interface.

#include "check/checks/Walk.h"
#include "spirv/edit/Extract.h"

namespace spvrt {

Result<Verdict> checkGlsl(Walk &walk) {
  return walk.worstAmongShaders([&](size_t index) {
    Forms &shader = walk.subject->shaders[index];
    std::vector<EntryPoint> entries = walk.subject->entryPoints(index);
    if (entries.empty() && !shader.name.empty())
      return Verdict::fail(Kind::MissingEntryPoint, "the round trip lost the entry point");
    if (entries.empty())
      return Verdict::skipped(Kind::NotApplicable,
                              "GLSL cannot say a module that has no entry point");
    Verdict worst = Verdict::pass();
    edit::Extractor extractor(shader.mlir.words);
    for (const EntryPoint &entry : entries) {
      Words words =
          extractor.extract(*extractor.find(entry.name, spv::ExecutionModel(entry.model))).words;
      const GlslLeg &leg = shader.glsl.emplace_back(
          throughGlsl(words, shader.input.rules, entry, shader.glsl.size(), walk.announcer()));
      if (worst.passed() && worst.evidence.notes.empty())
        worst.evidence.notes = leg.verdict.evidence.notes;
      if (!isWorse(leg.verdict.status, worst.status))
        continue;
      worst = leg.verdict;
      if (entries.size() > 1)
        worst.reason += "\nin entry point " + entry.name;
    }
    return worst;
  });
}

} // namespace spvrt
