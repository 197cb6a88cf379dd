#pragma once

#include "run/judge/Footprint.h"
#include "spvrt/Run.h"
#include "support/Files.h"

namespace spvrt::cpu {

/// Executes the compute plans of one MLIR module on the CPU, in child processes. Of a program it
/// needs only the name of the entry point.
class Executor final : public run::Backend {
public:
  Executor(std::string_view mlir, Path path, double timeoutSeconds, std::filesystem::path folder)
      : mlir(mlir), path(path), timeoutSeconds(timeoutSeconds), folder(std::move(folder)) {}

  /// Compiles the shader for the specialization of `plan`, unless that is done. An error is
  /// `Unsupported` if the shader needs what the CPU lacks, and then names the op.
  Result<> prepare(const plan::Plan &plan, const std::string &entryPoint);

  /// The LLVM IR or C++ that was compiled last.
  const std::string &code() const { return source; }

  void beginJob() override {}
  bool mayCutLoops() const override { return false; }
  plan::DeviceInfo device() const override { return {.name = "the CPU", .isCpu = true}; }
  plan::Outcome execute(const plan::Plan &plan, const plan::Program &program) override;

  /// Why `outcome`, which the last execution gave, is not the one right result of that plan.
  std::optional<Verdict> findUndefined(const plan::Plan &plan, const plan::Outcome &outcome);
  /// It sees no race. Nothing if the launch gives no result.
  std::optional<run::Footprint> measure(const plan::Launch &launch, plan::Plan plan,
                                        const std::string &entryPoint);

private:
  /// The first word of the program's input, as Runtime.h describes it.
  enum class Mode : uint8_t { First = 1, Second, Marking };
  /// With `accessed`, the mode must be `Marking`.
  plan::Outcome runPrepared(const plan::Plan &plan, Mode mode,
                            std::map<uint32_t, plan::Accessed> *accessed = nullptr);

  std::string_view mlir;
  Path path;
  double timeoutSeconds;
  std::filesystem::path folder;
  std::vector<std::string> compiled, command;
  std::string source;
};

} // namespace spvrt::cpu
