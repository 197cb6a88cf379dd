#pragma once

#include "run/judge/Backend.h"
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
  bool isVulkan() const override { return false; }
  plan::DeviceInfo device() const override { return {.name = "the CPU"}; }
  plan::Outcome execute(const plan::Plan &plan, const plan::Program &program) override;
  std::optional<Verdict> findUndefined(const plan::Plan &plan,
                                       const plan::Outcome &outcome) override;

private:
  /// With `isSecond`, in reverse order and with other undefined values.
  plan::Outcome runPrepared(const plan::Plan &plan, bool isSecond);

  std::string_view mlir;
  Path path;
  double timeoutSeconds;
  std::filesystem::path folder;
  std::vector<std::string> compiled, command;
  std::string source;
  bool sawRace = false;
};

} // namespace spvrt::cpu
