#pragma once

#include "run/harness/Bindings.h"

#include <memory>

namespace spvrt::harness {

/// What a stage builds a run from, and into.
struct StageContext {
  Draft &draft;
  /// The original comes first.
  const std::vector<const Shader *> &versions;
  Bindings &bindings;
  const run::Inputs &inputs;
  const Shader &original = *versions.front();
};

/// Knows how to feed, launch and observe the shaders of one execution model. Its constructor adds
/// to the draft the dispatch or draw, and all that this reads and writes besides the shader's own
/// resources.
class Stage : protected StageContext {
public:
  Stage(const StageContext &context, VkShaderStageFlagBits stage);
  virtual ~Stage() = default;

  /// The `kOwnModules` modules that run one version.
  virtual plan::Program program(const Shader &version) const = 0;

  const VkShaderStageFlagBits stage;
  uint64_t invocations = 0;
};

using MakeStage = std::unique_ptr<Stage>(const StageContext &);

/// Null for a model whose shaders are not run.
MakeStage *findStage(Model model);

} // namespace spvrt::harness
