#include "run/harness/stages/Stage.h"

namespace spvrt::harness {

// Each is defined in the file of its name.
MakeStage makeCompute, makeVertex, makeTessellation, makeGeometry, makeFragment;

MakeStage *findStage(Model model) {
  constexpr std::pair<Model, MakeStage *> kStages[] = {
      {Model::GLCompute, makeCompute},
      {Model::Vertex, makeVertex},
      {Model::TessellationControl, makeTessellation},
      {Model::TessellationEvaluation, makeTessellation},
      {Model::Geometry, makeGeometry},
      {Model::Fragment, makeFragment},
  };
  for (auto [known, make] : kStages)
    if (known == model)
      return make;
  return nullptr;
}

Stage::Stage(const StageContext &context, VkShaderStageFlagBits stage)
    : StageContext(context), stage(stage) {
  for (const Shader *version : versions)
    for (const Instruction &each : version->index.module().instructions())
      if (each.opcode() == Op::OpExtension && (each.string(0) == "SPV_EXT_shader_tile_image" ||
                                               each.string(0) == "SPV_QCOM_tile_shading"))
        throw Unrunnable(std::string(each.string(0)) +
                         " needs a kind of render pass that is not used");
  draft.pipeline().stages.push_back({.stage = stage});
  draft.pipeline().graphics.rasterize = stage == VK_SHADER_STAGE_FRAGMENT_BIT;
  draft.hints.resolution = inputs.imageSize.value_or(kDefaultImageSize);
}

void Stage::place(const plan::Launch &launch, const Shader &, plan::Plan &plan) const {
  plan::Step &step = plan.steps[draft.before.size()];
  step.arguments = launch.arguments;
  step.drawIndex = launch.drawIndex;
}

} // namespace spvrt::harness
