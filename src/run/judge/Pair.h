#pragma once

#include "run/judge/Judge.h"
#include "run/plan/Compare.h"

namespace spvrt::run {

/// The original and one candidate, and the way to execute them.
struct Pair {
  const plan::Job &job;
  plan::Launcher &launcher;
  const Policy &policy;
  const plan::Version &candidate;
  /// The launcher's number for the candidate.
  uint32_t version;
  /// Whether both run with their floats pinned.
  bool isPinned = policy.options.pinFloats || policy.spansBackends();

  bool isSameProgram() const { return candidate.likeness == Likeness::SameProgram; }

  Backend &backend(bool isCandidate) const { return isCandidate ? policy.other : policy.reference; }

  /// Adapts a plan to the original, or else to the candidate. Null if it has no such form.
  const plan::Program *prepare(plan::Plan &plan, const plan::Launch &launch, bool isCandidate,
                               plan::Form form) const {
    form.isPinned |= isPinned;
    return launcher.prepare(plan, launch, isCandidate ? version : 0, form);
  }

  /// Runs a version without guards. Its guarded copy must have finished this launch safely, in the
  /// same form.
  plan::Outcome executeUnguarded(plan::Plan plan, const plan::Launch &launch, bool isCandidate,
                                 plan::Form form = {}) const {
    const plan::Program &program = *prepare(plan, launch, isCandidate, form);
    return backend(isCandidate).execute(plan, program);
  }

  /// How two outcomes differ in what the policy counts.
  std::optional<plan::Mismatch> compare(const plan::Plan &plan, const plan::Outcome &before,
                                        const plan::Outcome &after) const {
    const Options &options = policy.options;
    // Each driver makes its own NaNs.
    bool areNansOpen = plan.feedsNans || (policy.spansBackends() && !policy.endsOnCpu());
    return plan::compare(plan, before, after,
                         {options.toleranceUlps, options.absoluteTolerance,
                          options.relativeTolerance,
                          options.hasTolerance() || (areNansOpen && !options.exactNans)});
  }
};

} // namespace spvrt::run
