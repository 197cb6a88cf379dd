#pragma once

#include "run/harness/Bindings.h"
#include "run/harness/Lowering.h"
#include "run/harness/stages/Payloads.h"
#include "run/plan/Launch.h"

#include <memory>

namespace spvrt::harness {

/// What a stage builds a run from, and into.
struct StageContext {
  Draft &draft;
  /// The original comes first.
  const std::vector<const AnalyzedShader *> &versions;
  Bindings &bindings;
  const run::Inputs &inputs;
  /// All versions get the original's dispatch, whatever their workgroup sizes.
  bool keepsHost = false;
  /// Some version is not known to equal the original.
  bool isSearched = false;
  const AnalyzedShader &original = *versions.front();
};

/// Knows how to feed, launch and observe the shaders of one execution model. Its constructor adds
/// to the draft the dispatch or draw, and all that this reads and writes besides the shader's own
/// resources.
class Stage : protected StageContext {
public:
  explicit Stage(const StageContext &context);
  virtual ~Stage() = default;

  /// The `kOwnModules` modules that run one version.
  virtual plan::Program program(const AnalyzedShader &version) const = 0;
  /// What the simulator runs in place of the first of those, unless that is the version itself.
  virtual std::optional<Lowered> simulated(const AnalyzedShader & /*version*/) const {
    return std::nullopt;
  }

  /// Draws the dispatch or draw of a searched launch, which starts as that of the fills.
  virtual void vary(plan::Launch &launch, Filler &random) const = 0;
  /// Puts a launch's dispatch or draw into its plan, as one version is to get it.
  virtual void place(const plan::Launch &launch, const AnalyzedShader &version,
                     plan::Plan &plan) const;
  virtual uint64_t invocationsOf(const plan::Launch &) const { return invocations; }
  /// The launches whose dispatch or draw is a little smaller.
  virtual std::vector<plan::Launch> smallerThan(const plan::Launch &) const { return {}; }
  /// The arguments that give a launch its dispatch or draw.
  virtual std::vector<std::string> options(const plan::Launch &) const { return {}; }
  /// Whether its launches give a built-in input more than one value.
  virtual bool varies(spv::BuiltIn which) const;
  /// Whether the number of samples in its target can matter.
  virtual bool dependsOnSamples() const { return false; }
  /// The least number of workgroups, from `groups` on, that suits all versions.
  virtual uint32_t roundUp(uint32_t groups, size_t /*axis*/) const { return groups; }

  const VkShaderStageFlagBits stage;
  /// Of the fills.
  uint64_t invocations = 0;

protected:
  /// Adds a buffer of the harness that has `count` records of the layout `record`. Without a count
  /// it has one for each workgroup or ray of a launch. Without a recipe its records are zeros.
  Records addRecords(plan::Resource resource, plan::Field record, VkShaderStageFlags stages,
                     Draft::Recipe recipe = nullptr, std::optional<uint32_t> count = std::nullopt);
  /// Adds a generated stage to the pipeline, and returns its index there.
  uint32_t addPartner(Model model, uint32_t module);

private:
  /// The resources whose records follow the launch.
  std::vector<uint32_t> perLaunch;
};

using MakeStage = std::unique_ptr<Stage>(const StageContext &);

/// Null for a model whose shaders are not run.
MakeStage *findStage(Model model);

} // namespace spvrt::harness
