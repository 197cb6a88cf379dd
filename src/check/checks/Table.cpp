#include "check/checks/Table.h"

#include "check/checks/Simulation.h"

#include <algorithm>

namespace spvrt {

// Each is defined in the file of its name.
MakeCheck checkInput, checkMlir, checkStructure, checkProof, checkRun, checkSimulation,
    checkInterface, checkGlsl, checkGlslProof, checkGlslRun, checkExpect, checkCpuRun;

static bool mayChangeProgram(const Walk &walk) {
  return walk.options.transforms.any() || !walk.subject->has(Subject::Trait::RoundTrip);
}

std::span<const CheckRow> checkTable() {
  using enum Subject::Trait;
  // clang-format off
  static const CheckRow rows[] = {
      {.name = "input", .make = checkInput, .trait = Any, .isInDiff = true},
      {.name = "mlir", .make = checkMlir, .needs = {"input"}},
      {.name = "structure", .make = checkStructure, .needs = {"input", "mlir"},
       .needsSameProgram = true, .isInDiff = true},
      {.name = "proof", .make = checkProof, .needs = {"input", "mlir"}, .trait = Any,
       .isWanted = mayChangeProgram},
      // The GLSL is made first, so that the original runs once for both comparisons.
      {.name = "run", .make = checkRun, .needs = {"input", "mlir"},
       .after = {"proof", "glsl", "glsl_proof"}, .trait = Any, .executes = true},
      // `run` makes the simulator search, and this tells what the device has made of its findings.
      {.name = "simulation", .make = checkSimulation, .needs = {"input", "mlir"}, .after = {"run"},
       .trait = Any, .isWanted = wantsSimulation},
      {.name = "interface", .make = checkInterface, .needs = {"input", "mlir"},
       .after = {"run", "simulation"},
       .trait = Any, .isWanted = mayChangeProgram},
      {.name = "glsl", .make = checkGlsl, .needs = {"input", "mlir"}, .usesGlsl = true},
      {.name = "glsl_proof", .make = checkGlslProof, .needs = {"input", "mlir", "glsl"},
       .usesGlsl = true},
      {.name = "glsl_run", .make = checkGlslRun, .needs = {"input", "mlir", "glsl"},
       .after = {"run"}, .executes = true, .usesGlsl = true},
      {.name = "expect", .make = checkExpect, .needs = {"input", "mlir"}, .after = {"run"},
       .trait = Expectations, .executes = true},
      {.name = "cpu_run", .make = checkCpuRun, .needs = {"input", "mlir"}, .after = {"run"},
       .isWanted = [](const Walk &walk) { return walk.options.cpuPath.has_value(); },
       .executes = true},
  };
  // clang-format on
  return rows;
}

const CheckRow *findCheck(std::string_view name) {
  auto found = std::ranges::find(checkTable(), name, &CheckRow::name);
  return found == checkTable().end() ? nullptr : &*found;
}

} // namespace spvrt
