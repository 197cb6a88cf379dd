// `proof`: a changed program refines the original, for all inputs.

#include "check/checks/Proving.h"
#include "check/checks/Simulation.h"

namespace spvrt {

Result<Verdict> checkProof(Walk &walk) {
  std::optional<bool> hasFailed;
  auto isRefuted = [&] {
    if (!hasFailed)
      hasFailed = failsBriefSimulation(walk);
    walk.announcer(nullptr, Step::Phase::Proving)("the prover");
    return *hasFailed;
  };
  return proveAllShaders(walk, [&](size_t index) {
    Forms &shader = walk.subject->shaders[index];
    std::string entryPoint = walk.options.input.entryPoint;
    if (!shader.name.empty()) { // A script names its own entry points.
      std::vector<EntryPoint> own = walk.subject->entryPoints(index);
      entryPoint = own.empty() ? "" : own.front().name;
    }
    return proveShader(walk, shader.input.words, shader.mlir.words, entryPoint, shader.mlir.proven,
                       isRefuted);
  });
}

} // namespace spvrt
