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
  /// Whether it is a Vulkan driver, some of which end long loops early without a word.
  virtual bool mayCutLoops() const { return true; }
};

/// The verdict that an outcome other than `Done` amounts to, with `context` before its message.
Verdict verdictOf(const plan::Outcome &outcome, std::string_view context = {});

} // namespace spvrt::run
