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

  /// Runs the original, or else the candidate, on a launch. Nothing if it has no such form. For a
  /// guarded form that is done, `profile` gets its report.
  std::optional<plan::Outcome> execute(plan::Plan plan, const plan::Launch &launch,
                                       bool isCandidate, plan::Form form,
                                       plan::Profile *profile = nullptr) const {
    uint32_t which = isCandidate ? version : 0;
    form.isPinned |= isPinned;
    const plan::Program *program = launcher.prepare(plan, launch, which, form);
    if (!program)
      return std::nullopt;
    plan::Outcome outcome = (isCandidate ? policy.other : policy.reference).execute(plan, *program);
    if (profile && outcome.done())
      *profile = launcher.profile(plan, outcome, which, form.budget);
    return outcome;
  }

  /// How two outcomes differ in what the policy counts.
  std::optional<plan::Mismatch> compare(const plan::Plan &plan, const plan::Outcome &before,
                                        const plan::Outcome &after) const {
    return plan::compare(plan, before, after, policy.options.toleranceUlps,
                         plan.feedsNans && !policy.options.exactNans);
  }
};

} // namespace spvrt::run
