#pragma once

#include "plan/Plan.h"
#include "support/Files.h"

namespace spvrt::cpu {

enum class Path : uint8_t { Llvm, Cpp };

/// Executes the compute plans of one entry point on the CPU, in child processes.
class Executor {
public:
  Executor(std::string_view mlir, std::string entryPoint, Path path, double timeoutSeconds,
           std::filesystem::path folder)
      : mlir(mlir), entryPoint(std::move(entryPoint)), path(path), timeoutSeconds(timeoutSeconds),
        folder(std::move(folder)) {}

  /// Compiles the shader for the specialization of `plan`, unless that is done. An error is
  /// `Unsupported` if the shader needs what the CPU lacks, and then names the op.
  Result<> prepare(const plan::Plan &plan);

  /// The LLVM IR or C++ that was compiled last.
  const std::string &code() const { return source; }

  struct Run {
    /// `Refused` if the shader was stopped for a fault, such as an index out of range.
    plan::Outcome outcome;
    bool hasRace = false;
  };
  /// Runs a prepared plan. With `isSecond`, in reverse order and with other undefined values.
  Result<Run> execute(const plan::Plan &plan, bool isSecond);

private:
  std::string_view mlir;
  std::string entryPoint;
  Path path;
  double timeoutSeconds;
  std::filesystem::path folder;
  std::vector<std::string> compiled, command;
  std::string source;
};

} // namespace spvrt::cpu
