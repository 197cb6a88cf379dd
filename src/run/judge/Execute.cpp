#include "run/judge/Execute.h"

#include "run/judge/Probe.h"

namespace spvrt::run {

Executed executeSafely(const Pair &pair, const plan::Launch &launch, bool isTimed) {
  Probe probe = Prober(pair).probe({.launch = launch, .mayBeLong = true});
  if (probe.failure)
    return {.outcome = *probe.failure};
  std::string fault = probe.isUnclean() ? probe.first->gravest().what : "";
  if (probe.first->isUnsafe())
    return {.outcome = {plan::Outcome::Kind::Faulted, "it is not run, because " + fault}};
  probe.plan.isTimed = isTimed;
  plan::Outcome outcome = pair.executeUninstrumented(probe.plan, probe.launch, false);
  if (isTimed && outcome.done())
    outcome = pair.executeUninstrumented(probe.plan, probe.launch, false);
  return {std::move(probe.plan), std::move(outcome), std::move(fault)};
}

} // namespace spvrt::run
