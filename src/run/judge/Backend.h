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

  /// Forgets all that earlier executions left behind.
  virtual void beginJob() = 0;
  /// When done, the outcome has as many bytes as the plan for each observed resource.
  virtual plan::Outcome execute(const plan::Plan &plan, const plan::Program &program) = 0;
  virtual plan::DeviceInfo device() const = 0;

  /// Why `outcome`, which the last execution gave, is not the one right result of that plan, if
  /// this back end can tell.
  virtual std::optional<Verdict> findUndefined(const plan::Plan &, const plan::Outcome &) {
    return std::nullopt;
  }
};

/// The verdict that an outcome other than `Done` amounts to, with `context` before its message.
Verdict verdictOf(const plan::Outcome &outcome, std::string_view context = {});

} // namespace spvrt::run
