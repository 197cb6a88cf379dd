#pragma once

#include "run/simulate/Machine.h"
#include "spirv/binary/StatedSubgroups.h"

namespace spvrt::simulate {

/// Executes plans of compute, task and mesh shaders on one program. It keeps each kernel that it
/// has made.
class Simulator {
public:
  /// The first module holds the code of `version`, if that is given. All must outlive the
  /// simulator.
  explicit Simulator(const plan::Program &program, const harness::AnalyzedShader *version = nullptr,
                     std::span<const uint32_t> origins = {})
      : program(program), version(version), origins(origins) {}

  /// The error is `Unsupported`, and names what the simulator lacks.
  Result<plan::Simulation> run(const plan::Plan &plan, const plan::Conditions &conditions);

private:
  struct Compiled {
    Compiled(const Source &source, const plan::Stage &stage, bool isSingle, uint32_t subgroupSize)
        : kernel(source, stage, isSingle, subgroupSize),
          statedSizes(binary::statedSubgroupSizes(kernel.module.module(), kernel.entry.name)),
          machine(kernel) {}
    Kernel kernel;
    binary::SubgroupSizes statedSizes;
    Machine machine;
  };

  /// Throws model::Unsupported.
  Compiled &compile(const plan::Stage &stage, bool isSingle, uint32_t subgroupSize);
  void dispatch(const plan::Plan &plan, const plan::Step &step, plan::Conditions conditions,
                plan::Simulation &simulation);

  const plan::Program &program;
  const harness::AnalyzedShader *version;
  std::span<const uint32_t> origins;
  /// By the module, the stage, whether it is single, the size of subgroups where matrices depend on
  /// it, and the specialization.
  std::map<std::vector<uint64_t>, Result<std::unique_ptr<Compiled>>> compiled;
};

} // namespace spvrt::simulate
