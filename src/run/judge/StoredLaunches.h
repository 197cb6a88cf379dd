#pragma once

#include "run/instrument/Guard.h"
#include "run/plan/Job.h"

// For a job that has finished plans: a script's, or one from a bundle of version 1.

namespace spvrt::run {

class StoredLaunches final : public plan::LaunchSource {
public:
  explicit StoredLaunches(const plan::Job &job) : job(job) {}

  std::optional<plan::Launch> launch(plan::Launch::Source source, uint32_t number) const override {
    if (source != plan::Launch::Source::Fill || number >= job.planCount)
      return std::nullopt;
    return plan::Launch{source, number};
  }

  plan::Plan plan(const plan::Launch &launch) const override { return job.plan(launch.number); }

private:
  const plan::Job &job;
};

/// A module gets an instrumented copy if it could endanger the device, or if a candidate has
/// changed it. A version's coverage is that of those modules, in the order in which its first plan
/// runs them.
class StoredPrograms final : public plan::ProgramCache {
public:
  explicit StoredPrograms(const plan::Job &job);

  std::optional<plan::Prepared> prepare(plan::Plan plan, const plan::Launch &launch,
                                        uint32_t version, const plan::Form &form) override;
  plan::ChangedCode changedCode(uint32_t version, uint32_t other) const override;

private:
  /// The instrumented copy of one stage of one pipeline.
  struct Copy {
    instrument::Guard guard;
    uint32_t stage, module;
    /// Where the points of its module begin in the version's coverage.
    uint32_t firstBlock, firstDecision;
  };
  struct Instrumented {
    /// The version's modules, and then the copies.
    plan::Program program;
    std::vector<Copy> copies;
  };
  /// Throws Unsupported.
  Instrumented makeInstrumented(const plan::Plan &plan, uint32_t version) const;
  static plan::Profile readReports(const Instrumented &instrumented, const plan::Plan &plan,
                                   const plan::Outcome &outcome, uint32_t budget);

  const plan::Job &job;
  std::vector<const plan::Program *> versions;
  std::set<uint32_t> changedModules;
  /// By version and by the plan's pipelines.
  std::map<std::pair<uint32_t, std::string>, Instrumented> instrumented;
};

} // namespace spvrt::run
