#pragma once

#include "run/search/Parameters.h"
#include "run/search/Programs.h"

namespace spvrt::search {

/// Generates the launches of one entry point: the fills, and as many searched ones as are wanted.
class Generator final : public plan::Launcher {
public:
  /// Throws Unrunnable and BadOverride.
  Generator(std::span<const EntryOf> modules, const run::Inputs &inputs);

  std::optional<plan::Launch> launch(plan::Launch::Source source, uint32_t number) const override;
  std::optional<plan::Launch> chosenLaunch() const override { return chosen; }
  plan::Plan plan(const plan::Launch &launch) const override;
  const plan::Program *prepare(plan::Plan &plan, const plan::Launch &launch, uint32_t version,
                               plan::Form form) override;
  plan::Profile profile(const plan::Plan &plan, const plan::Outcome &outcome, uint32_t version,
                        uint32_t budget) const override {
    return programs.guards.at(version)->readReport(plan, outcome, plan.resources.size(), budget);
  }
  bool grow(plan::Launch &launch, plan::Profile &profile, uint32_t version) override;
  std::vector<plan::Launch> smallerThan(const plan::Launch &launch) const override;
  std::vector<std::string> options(const plan::Launch &launch) const override;
  uint64_t invocations(const plan::Launch &launch) const override {
    return programs.stage->invocationsOf(launch);
  }
  bool hasParameters() const override { return !parameters.empty(); }
  std::vector<bool> changedBlocks(uint32_t version, uint32_t other) const override;
  std::vector<uint32_t> labels(uint32_t version) const override;
  uint32_t originOf(uint32_t version, uint32_t instruction) const override;

  Programs programs;
  const Parameters parameters;

private:
  /// The source of one kind of choice for a launch, which does not depend on the other kinds.
  harness::Filler randomFor(const plan::Launch &launch, uint64_t stream) const;
  harness::FillStyle styleOf(const plan::Launch &launch, uint64_t stream) const;
  /// Which set of specialization constants a launch gets.
  uint32_t setOf(const plan::Launch &launch) const;

  /// With the constants of all versions.
  harness::FillHints searchHints;
  /// The resources whose length a version asks for.
  std::set<uint32_t> measured;
  bool hasLoops = false;
  /// In bytes, for the original.
  uint64_t largestBuffer;
  std::optional<plan::Launch> chosen;
};

/// Such as `plain`, `special 2`, `search 37` or `single 3`.
std::string nameOf(plan::Launch::Source source, uint32_t number);

} // namespace spvrt::search
