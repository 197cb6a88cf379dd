#pragma once

#include "plan/Codec.h"
#include "run/Run.h"
#include "support/Process.h"

namespace spvrt::run {

/// Something that executes plans.
class Backend {
public:
  Backend() = default;
  Backend(const Backend &) = delete;
  Backend &operator=(const Backend &) = delete;
  virtual ~Backend() = default;

  /// Forgets all that earlier executions left behind.
  virtual void beginJob() = 0;
  /// When done, the outcome has as many bytes as the plan for each observed resource.
  virtual plan::Outcome execute(const plan::Plan &plan, const plan::Program &program) = 0;
  virtual plan::DeviceInfo device() const = 0;
};

/// Executes plans in spv-roundtrip-runner, which it starts again after a crash or a hang.
class Runner final : public Backend {
public:
  explicit Runner(std::filesystem::path executable) : executable(std::move(executable)) {}

  /// Applies the options, and makes sure that there is a device. Must precede all else.
  Result<> connect(const Options &options);
  const std::vector<plan::DeviceInfo> &devices() const { return greeting.devices; }

  void beginJob() override { ++job; }
  plan::Outcome execute(const plan::Plan &plan, const plan::Program &program) override;
  plan::DeviceInfo device() const override;

private:
  Result<> start();
  /// Stops the child, and says how it ended.
  std::string bury();

  std::filesystem::path executable;
  std::vector<std::string> arguments;
  double timeoutSeconds = 0;
  std::optional<Process> process;
  plan::Greeting greeting;
  uint64_t job = 0;
};

} // namespace spvrt::run
