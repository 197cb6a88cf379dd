#pragma once

#include "run/instrument/Guard.h"
#include "run/plan/Job.h"

namespace spvrt::run {

/// The launches of a job that has finished plans: a script's, or one from a bundle of version 1.
class StoredLaunches final : public plan::Launcher {
public:
  explicit StoredLaunches(const plan::Job &job) : job(job) {}

  std::optional<plan::Launch> launch(plan::Launch::Source source, uint32_t number) const override {
    if (source != plan::Launch::Source::Fill || number >= job.planCount)
      return std::nullopt;
    return plan::Launch{source, number};
  }

  plan::Plan plan(const plan::Launch &launch) const override { return job.plan(launch.number); }

  const plan::Program *prepare(plan::Plan &plan, const plan::Launch &launch, uint32_t version,
                               plan::Form form) override;
  plan::Profile profile(const plan::Plan &plan, const plan::Outcome &outcome, uint32_t version,
                        uint32_t budget) const override;

private:
  /// The guarded copy of one stage of one pipeline.
  struct Copy {
    instrument::Guard guard;
    uint32_t stage, module;
  };
  struct Guarded {
    /// The version's modules, and then the copies.
    plan::Program program;
    std::vector<Copy> copies;
  };
  /// Throws Unrunnable.
  static Guarded makeGuarded(const plan::Plan &plan, const plan::Program &program);

  const plan::Job &job;
  /// By version and by the plan's pipelines.
  std::map<std::pair<uint32_t, std::string>, Guarded> guarded;
  /// For each version, that which was prepared last.
  std::map<uint32_t, const Guarded *> current;
};

} // namespace spvrt::run
