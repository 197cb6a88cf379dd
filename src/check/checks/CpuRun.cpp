// `cpu_run`: the MLIR, compiled for the CPU, gives the device's bits.

#include "check/checks/Walk.h"
#include "ir/translate/Kernels.h"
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
  auto compare = [&](const cpu::Source &source) {
    Result<cpu::Opinion> opinion = cpu::compareWithDevice(shader.input.words, source, walk.session,
                                                          walk.options.run, obstacle);
    if (!opinion)
      return failureOf(opinion.error(), Kind::Refused);
    (source.path == cpu::Path::Llvm ? shader.llvmIr : shader.cpp) = std::move(opinion->code);
    return std::move(opinion->verdict);
  };
  cpu::Source imported{shader.mlir.passed.empty() ? shader.mlir.mlir : shader.mlir.passed,
                       *walk.options.cpuPath};
  if (!holdsKernel(shader.input.unlowered))
    return compare(imported);
  // What comes from a kernel's SPIR-V has the faults of its lowering, so it cannot pass alone.
  Verdict reference = compare({.mlir = shader.input.unlowered, .isKernel = true});
  if (imported.path == cpu::Path::Llvm)
    return reference;
  Verdict compiled = compare(imported);
  return isWorse(compiled.status, reference.status) ? compiled : reference;
}

} // namespace spvrt
