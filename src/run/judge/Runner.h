#pragma once

#include "run/judge/Backend.h"
#include "run/plan/Codec.h"
#include "spvrt/Run.h"
#include "support/Process.h"

#include <utility>

namespace spvrt::run {

/// Executes plans in spv-roundtrip-runner, which it starts again after a crash or a hang. A loss of
/// the device or a timeout may be another process's doing, so the execution is then tried once
/// more.
class Runner final : public Backend {
public:
  explicit Runner(std::filesystem::path executable) : executable(std::move(executable)) {}

  /// Applies the options, and makes sure that there is a device. Must precede all else.
  Result<> connect(const Options &options);
  const std::vector<plan::DeviceInfo> &devices() const { return greeting.devices; }

  void beginJob() override { ++job; }
  plan::Outcome execute(const plan::Plan &plan, const plan::Program &program) override;
  std::vector<plan::Outcome> executeAll(std::span<const plan::Execution> executions) override;
  plan::DeviceInfo device() const override;
  /// The first crash, timeout or loss since the last call, even if a retry got over it.
  std::string takeMishap() { return std::exchange(mishap, {}); }

private:
  Result<> start(bool mayRetry = true);
  /// One request. A failure is a single outcome, with the phase in which it came.
  plan::Progress submit(std::span<const plan::Execution> executions, bool keepsTurn = false);
  /// Runs a trivial shader, after which this process has the GPU to itself for one more request.
  bool isHealthy();

  std::filesystem::path executable;
  std::vector<std::string> arguments;
  double timeoutSeconds = 0;
  std::optional<Process> process;
  plan::Greeting greeting;
  uint64_t job = 0;
  std::string mishap;
};

} // namespace spvrt::run
