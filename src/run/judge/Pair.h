#pragma once

#include "run/judge/Judge.h"
#include "run/plan/Compare.h"

namespace spvrt::run {

/// The original and one candidate, and the way to execute them.
struct Pair {
  /// A job of finished plans gets its launches and programs here. `version` is the number that
  /// those have for the candidate.
  Pair(const plan::Job &job, const Policy &policy, Likeness likeness, uint32_t version);
  /// The original alone.
  Pair(const plan::Job &job, const Policy &policy) : Pair(job, policy, Likeness::SameProgram, 0) {}

  const plan::Job &job;
  const Policy &policy;
  Likeness likeness;
  uint32_t version;
  std::shared_ptr<const plan::LaunchSource> launches;
  std::shared_ptr<plan::ProgramCache> programs;
  /// Whether both run with their floats pinned.
  bool isPinned = policy.options.pinFloats || policy.spansBackends();

  /// As in `plan::Candidate`.
  bool isSearched = false, wasSimulated = false;
  std::optional<plan::Focus> focus;
  std::optional<plan::Launch> chosenLaunch = launches->chosenLaunch();
  /// What the launches have besides the inputs of the job.
  Inputs added;

  /// The failures that do not end the search, and need not be recorded twice: one by rounding, and
  /// one for each output that differs on floats out of range.
  struct Recorded {
    bool hasRounding = false;
    std::set<std::string> outOfRange;
  };
  std::shared_ptr<Recorded> recorded = std::make_shared<Recorded>();

  /// The same versions with other launches. Nothing if those cannot be made.
  std::optional<Pair> withInputs(const Inputs &more) const;

  bool isSameProgram() const { return likeness == Likeness::SameProgram; }
  bool needsSearch() const { return !plan::isKnownEqual(likeness) && !isSearched; }
  uint32_t versionOf(bool isCandidate) const { return isCandidate ? version : 0; }
  Backend &backend(bool isCandidate) const { return isCandidate ? policy.other : policy.reference; }

  /// The original, or else the candidate, on a launch. Nothing if it has no such form.
  std::optional<plan::Prepared> prepare(plan::Plan plan, const plan::Launch &launch,
                                        bool isCandidate, plan::Form form) const;

  /// The error names what the simulator lacks. `plan` is the original's.
  Result<plan::Simulation> simulate(const plan::Plan &plan, const plan::Launch &launch,
                                    bool isCandidate, plan::Conditions conditions) const;

  /// Runs a version without guards. Its instrumented copy must have finished this launch safely, in
  /// the same form.
  plan::Outcome executeUninstrumented(plan::Plan plan, const plan::Launch &launch, bool isCandidate,
                                      const plan::Form &form = {}) const;

  /// How two outcomes differ in what the policy counts.
  std::optional<plan::Mismatch> compare(const plan::Plan &plan, const plan::Outcome &before,
                                        const plan::Outcome &after,
                                        std::vector<plan::DifferingScalar> *all = nullptr) const;
};

} // namespace spvrt::run
