#include "run/judge/Pair.h"

#include "run/judge/StoredLaunches.h"
#include "run/plan/Inputs.h"

namespace spvrt::run {

Pair::Pair(const plan::Job &job, const Policy &policy, Likeness likeness, uint32_t version)
    : job(job), policy(policy), likeness(likeness), version(version),
      launches(job.launches ? job.launches : std::make_shared<StoredLaunches>(job)),
      programs(job.programs ? job.programs : std::make_shared<StoredPrograms>(job)) {}

std::optional<Pair> Pair::withInputs(const Inputs &more) const {
  std::optional<plan::Harness> harness = launches->withInputs(more);
  if (!harness)
    return std::nullopt;
  Pair other = *this;
  other.launches = std::move(harness->launches);
  other.programs = std::move(harness->programs);
  other.chosenLaunch = other.launches->chosenLaunch();
  other.added = plan::combined(added, more);
  return other;
}

std::optional<plan::Prepared> Pair::prepare(plan::Plan plan, const plan::Launch &launch,
                                            bool isCandidate, plan::Form form) const {
  form.isPinned |= isPinned;
  launches->adapt(plan, launch, versionOf(isCandidate));
  return programs->prepare(std::move(plan), launch, versionOf(isCandidate), form);
}

Result<plan::Simulation> Pair::simulate(const plan::Plan &plan, const plan::Launch &launch,
                                        bool isCandidate, plan::Conditions conditions) const {
  conditions.isSingle = launch.source == plan::Launch::Source::Single;
  if (uint32_t size = backend(isCandidate).device().subgroupSize)
    conditions.subgroupSize = size;
  // Versions that divide their work differently cannot be compared on some of their workgroups.
  if (!launches->sharesPlans(version))
    conditions.sample.reset();
  if (!isCandidate || launches->sharesPlans(version))
    return programs->simulate(plan, versionOf(isCandidate), conditions);
  plan::Plan own = plan;
  launches->adapt(own, launch, version);
  return programs->simulate(own, version, conditions);
}

plan::Outcome Pair::executeUninstrumented(plan::Plan plan, const plan::Launch &launch,
                                          bool isCandidate, const plan::Form &form) const {
  plan::Prepared prepared = *prepare(std::move(plan), launch, isCandidate, form);
  return backend(isCandidate).execute(prepared.plan, *prepared.program);
}

std::optional<plan::Mismatch> Pair::compare(const plan::Plan &plan, const plan::Outcome &before,
                                            const plan::Outcome &after,
                                            std::vector<plan::DifferingScalar> *all) const {
  const Options &options = policy.options;
  // A driver may choose these anew for each program that it compiles.
  bool isRecompiled = (!isSameProgram() && !options.exactNans) || policy.isSimulated;
  bool areNansOpen = plan.feedsNans || policy.spansDevices() || isRecompiled;
  plan::FloatControls controls = launches->floatControls();
  return plan::compare(
      plan, before, after,
      {options.toleranceUlps, options.absoluteTolerance, options.relativeTolerance,
       options.hasTolerance() || policy.isSimulated || (areNansOpen && !options.exactNans),
       isRecompiled && !controls.keepsSignedZeros, isRecompiled && !controls.fixesDenormals},
      all);
}

} // namespace spvrt::run
