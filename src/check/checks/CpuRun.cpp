// `cpu_run`: the MLIR, compiled for the CPU, gives the device's bits.

#include "check/checks/Walk.h"
#include "run/cpu/Compare.h"

namespace spvrt {

Result<Verdict> checkCpuRun(Walk &walk) {
  if (walk.subject->has(Subject::Trait::Expectations))
    return Verdict::skipped(Kind::Unsupported, "scripts are not run on the CPU");
  walk.announcer(nullptr, Step::Phase::Running)("the comparison with the CPU");
  std::optional<Verdict> obstacle;
  if (const Verdict &run = *walk.verdictOf("run"); !run.passed() && !run.failed())
    obstacle = Verdict::inconclusive(Kind::NoReference,
                                     "the device gives no result to compare with: " + run.reason);
  Forms &shader = walk.subject->shaders.front();
  cpu::Path path = *walk.options.cpuPath;
  Result<cpu::Opinion> opinion = cpu::compareWithDevice(
      shader.input.words, shader.mlir.passed.empty() ? shader.mlir.mlir : shader.mlir.passed, path,
      walk.session, walk.options.run, obstacle);
  if (!opinion)
    return failureOf(opinion.error(), Kind::Refused);
  (path == cpu::Path::Llvm ? shader.llvmIr : shader.cpp) = std::move(opinion->code);
  return std::move(opinion->verdict);
}

} // namespace spvrt
