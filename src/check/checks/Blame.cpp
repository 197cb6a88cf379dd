#include "check/checks/Blame.h"

#include <algorithm>

namespace spvrt {

/// Whether the cause of a verdict is worth the further translations and runs.
static bool isWorthTracing(const Walk &walk, const Verdict &verdict) {
  return verdict.failed() && verdict.kind != Kind::UsageError &&
         walk.job.purpose != Job::Purpose::Try;
}

Verdict blamePass(Walk &walk, Verdict verdict,
                  const std::function<bool(std::span<const Forms>, const Verdict &)> &areRight) {
  Transforms beginning = walk.options.transforms;
  if (!isWorthTracing(walk, verdict) || !(beginning.passes || beginning.scfPasses))
    return verdict;
  std::vector<Forms> forms = walk.subject->shaders;
  auto translates = [&](Forms &shader) {
    shader.mlir = throughMlir(shader.input, walk.announcer(&verdict), beginning);
    return shader.mlir.verdict.passed();
  };
  // Each pass, with the pipeline that it belongs to.
  std::vector<std::pair<std::string, std::string *>> passes;
  for (std::optional<std::string> *pipeline : {&beginning.passes, &beginning.scfPasses})
    if (*pipeline)
      for (std::string &pass : splitPipeline(std::exchange(**pipeline, "")))
        passes.emplace_back(std::move(pass), &**pipeline);
  size_t count = 0;
  for (;
       count < passes.size() && std::ranges::all_of(forms, translates) && areRight(forms, verdict);
       ++count) {
    auto &[pass, pipeline] = passes[count];
    pipeline->append(pipeline->empty() ? "" : ",").append(pass);
  }
  verdict.wrongPass = {count == 0 ? "" : passes[count - 1].first, count, passes.size()};
  return verdict;
}

Result<Verdict> blameLeg(Walk &walk, Verdict verdict, size_t index) {
  using enum run::OriginalGlsl;
  if (!isWorthTracing(walk, verdict))
    return verdict;
  verdict.originalGlsl = Unknown;
  std::vector<Forms> forms = walk.subject->shaders;
  for (Forms &shader : forms) {
    shader.mlir.words = shader.input.words;
    for (GlslLeg &leg : shader.glsl) {
      leg = throughGlsl(shader.input.words, shader.input.rules, leg.entryPoint,
                        &leg - shader.glsl.data(), walk.announcer(&verdict));
      if (!leg.verdict.passed())
        return verdict;
    }
  }
  Result<std::vector<Verdict>> direct =
      walk.execute({.forms = forms, .withGlsl = true, .failure = &verdict});
  if (!direct)
    return direct.error();
  if (const Verdict &original = direct->at(index); original.passed()) {
    verdict.originalGlsl = Passes;
  } else if (original.failed() && original.difference == verdict.difference) {
    verdict.originalGlsl = FailsTheSameWay;
  } else if (original.failed()) {
    verdict.originalGlsl = FailsOtherwise;
    verdict.originalDifference = original.difference;
  }
  return verdict;
}

} // namespace spvrt
