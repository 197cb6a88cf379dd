#pragma once

#include "run/search/Assumptions.h"
#include "run/search/Parameters.h"

namespace spvrt::search {

/// Generates the launches of one entry point: the fills, and as many searched ones as are wanted.
class Generator final : public plan::LaunchSource {
public:
  /// Throws BadOverride.
  explicit Generator(std::shared_ptr<const Programs> given);

  std::optional<plan::Launch> launch(plan::Launch::Source source, uint32_t number) const override;
  std::optional<plan::Launch> chosenLaunch() const override { return chosen; }
  plan::Plan plan(const plan::Launch &launch) const override;
  void adapt(plan::Plan &plan, const plan::Launch &launch, uint32_t version) const override;
  bool sharesPlans(uint32_t version) const override {
    return programs.versions[version]->workgroupSize() == programs.versions[0]->workgroupSize() &&
           programs.constants.fixed(version) == programs.constants.fixed(0);
  }
  bool grow(plan::Launch &launch, uint32_t resource, uint64_t bytes, uint32_t version,
            uint64_t neededByFirstFill) const override;
  std::optional<plan::Launch> withTightBuffers(const plan::Launch &launch) const override;
  plan::Launch spelledOut(const plan::Launch &launch) const override;
  bool hasExtremeFloats(const plan::Launch &launch) const override;
  std::vector<plan::Launch> smallerThan(const plan::Launch &launch) const override;
  std::optional<plan::Launch> like(const plan::Launch &model, uint32_t number) const override;
  std::optional<plan::Launch> sweep(uint32_t step, uint32_t number) const override;
  std::vector<std::string> options(const plan::Launch &launch) const override;
  std::vector<std::string> circumstances(const plan::Launch &launch) const override;
  std::vector<plan::Alternative> alternatives() const override;
  std::optional<plan::Harness> withInputs(const run::Inputs &added) const override;
  std::vector<plan::NamedInput> fixedInputs() const override;
  std::vector<std::string> notes() const override { return programs.constants.notes; }
  std::string advice() const override { return programs.constants.advice; }
  const model::Premises *premises() const override {
    return assumptions.empty() ? nullptr : &assumptions.premises;
  }
  std::optional<run::Inputs> grant(const plan::Wish &wish) const override;
  plan::GivenData givenData() const override;
  plan::Launch resized(const plan::Launch &launch, size_t axis, uint32_t groups) const override;
  uint64_t invocations(const plan::Launch &launch) const override {
    return programs.stage->invocationsOf(launch);
  }
  bool isSingleInvocation(const plan::Launch &launch) const override;
  bool hasParameters() const override { return !parameters.empty(); }

  VkShaderStageFlags stageWithSubgroups() const override;
  plan::FloatControls floatControls() const override { return controls; }

  /// Whether a member of a block, or a name of an assumption, has answered to an override.
  bool answersTo(const std::string &override) const {
    return parameters.overridden.contains(override) || assumptions.overridden.contains(override);
  }

private:
  bool mayDrawSpecial(const plan::Launch &launch) const;
  /// The launch of `--host-dispatch`, `--host-draw` and `--host-push`. Throws BadOverride.
  std::optional<plan::Alternative> findHostLaunch() const;
  /// Before the assumptions are enforced.
  std::optional<plan::Launch> draw(plan::Launch::Source source, uint32_t number) const;
  /// The launch with as few changes as make it satisfy the assumptions.
  plan::Launch satisfying(plan::Launch launch) const;
  /// The source of one kind of choice for a launch, which does not depend on the other kinds.
  harness::Filler randomFor(const plan::Launch &launch, uint64_t stream) const;
  harness::FillStyle styleOf(const plan::Launch &launch, uint64_t stream) const;
  /// Which set of specialization constants a launch gets.
  uint32_t setOf(const plan::Launch &launch) const;
  /// The elements of the runtime arrays of a launch, where they are not the usual number.
  std::map<uint32_t, uint64_t> lengthsOf(const plan::Launch &launch) const;
  /// Whether neither the user, nor an assumption, nor what a version computes ties the length of a
  /// resource's runtime array.
  bool hasFreeLength(uint32_t resource) const;
  /// How far a buffer grows for the sizes that the user has given, in bytes.
  uint64_t largestGivenBuffer() const;

  const std::shared_ptr<const Programs> owner;
  const Programs &programs;
  const Members members;
  Assumptions assumptions;
  const Parameters parameters;
  /// With the constants of all versions.
  harness::FillHints searchHints;
  /// The resources whose length a version asks for.
  std::set<uint32_t> measured;
  bool hasLoops = false;
  plan::FloatControls controls;
  std::optional<plan::Launch> chosen;
  std::optional<plan::Alternative> hostLaunch;
};

/// Such as `plain`, `special 2`, `zero`, `search 37` or `single 3`.
std::string nameOf(plan::Launch::Source source, uint32_t number);

} // namespace spvrt::search
