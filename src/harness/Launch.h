#pragma once

#include "harness/Bindings.h"
#include "harness/Stages.h"

namespace spvrt::harness {

/// How the versions of a shader are started: the dispatch, or the draw with all that it reads and
/// writes besides the shader's own resources.
class Launch {
public:
  /// Adds the stages, the step and those resources to `draft`. The original comes first.
  Launch(Draft &draft, const std::vector<const Shader *> &versions, Bindings &bindings,
         const plan::Inputs &inputs);

  /// The `kOwnModules` modules that run one version.
  plan::Program program(const Shader &version) const;

  VkShaderStageFlagBits stage;
  uint64_t invocations = 0;

private:
  void addDispatch();
  void addVertexDraw();
  void addGeometryDraw();
  void addTessellationDraw();
  void addFragmentDraw();
  void addTargets();
  /// `shape` may adjust the feed after it has been filled.
  uint32_t addFeed(uint32_t records, VkShaderStageFlagBits reader,
                   const std::function<void(Filler &, plan::Resource &)> &shape = {});
  void addCapture(const std::string &name, uint64_t records);
  void addDraw(uint32_t vertices, uint32_t instances = 1);

  Draft &draft;
  const std::vector<const Shader *> &versions;
  const Shader &original;
  Bindings &bindings;
  const plan::Inputs &inputs;
  Frame frame;
};

} // namespace spvrt::harness
