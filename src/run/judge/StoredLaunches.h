#pragma once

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

  const plan::Program *prepare(plan::Plan &plan, const plan::Launch &, uint32_t version,
                               plan::Form form) override {
    if (form.startsOtherwise || (form.budget != 0 && (version != 0 || job.scout.program.empty())))
      return nullptr;
    if (form.budget != 0) {
      plan::Resource &report = plan.resources[job.scout.resource];
      report.observed = true;
      plan::writeBits(report.data, plan::Scout::kBudgetWord * 32, 32, form.budget);
      return &job.scout.program;
    }
    uint32_t number = 0;
    for (const plan::Version &candidate : job.candidates)
      if (!candidate.refusal && ++number == version)
        return &candidate.program;
    return &job.original;
  }

  plan::Profile profile(const plan::Plan &, const plan::Outcome &outcome, uint32_t,
                        uint32_t budget) const override {
    const plan::Bytes &report = outcome.contents[job.scout.resource];
    plan::Profile profile{.iterations = static_cast<uint32_t>(
                              plan::readBits(report, plan::Scout::kIterationsWord * 32, 32))};
    for (uint32_t block = 0; block < job.scout.blocks; ++block)
      profile.blocks.push_back(plan::readBits(report, plan::Scout::kBlocksWord * 32 + block, 1));
    if (profile.iterations > budget) {
      profile.fault = Kind::DoesNotEnd;
      profile.what = "its loops may not end";
    }
    return profile;
  }

private:
  const plan::Job &job;
};

} // namespace spvrt::run
