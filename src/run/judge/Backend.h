#pragma once

#include "run/plan/Plan.h"
#include "spvrt/Verdict.h"

namespace spvrt::run {

/// Something that executes plans.
class Backend {
public:
  Backend() = default;
  Backend(const Backend &) = delete;
  Backend &operator=(const Backend &) = delete;
  virtual ~Backend() = default;

  /// The executions that follow are of another shader.
  virtual void beginJob() = 0;
  /// When done, the outcome has as many bytes as the plan for each observed resource.
  virtual plan::Outcome execute(const plan::Plan &plan, const plan::Program &program) = 0;
  /// An outcome for each execution, in order. A device gets them in as few submissions as it can.
  virtual std::vector<plan::Outcome> executeAll(std::span<const plan::Execution> executions) {
    std::vector<plan::Outcome> outcomes;
    outcomes.reserve(executions.size());
    for (const plan::Execution &each : executions)
      outcomes.push_back(execute(each.plan, each.program));
    return outcomes;
  }
  virtual plan::DeviceInfo device() const = 0;
  /// False for a back end that has its own translation of the shader, with its own checks, and so
  /// runs neither the modules that it is given nor their guarded copies.
  virtual bool isVulkan() const { return true; }

  /// Why `outcome`, which the last execution gave, is not the one right result of that plan, if
  /// this back end can tell.
  virtual std::optional<Verdict> findUndefined(const plan::Plan &, const plan::Outcome &) {
    return std::nullopt;
  }
};

/// The verdict that an outcome other than `Done` amounts to, with `context` before its message.
Verdict verdictOf(const plan::Outcome &outcome, std::string_view context = {});

} // namespace spvrt::run
