#include "run/harness/stages/Stage.h"

#include "run/harness/stages/BuiltIns.h"

namespace spvrt::harness {

// Each is defined in the file of its name.
MakeStage makeCompute, makeVertex, makeTessellation, makeGeometry, makeFragment, makeTask, makeMesh,
    makeRays;

MakeStage *findStage(Model model) {
  constexpr std::pair<Model, MakeStage *> kStages[] = {
      {Model::GLCompute, makeCompute},
      {Model::Vertex, makeVertex},
      {Model::TessellationControl, makeTessellation},
      {Model::TessellationEvaluation, makeTessellation},
      {Model::Geometry, makeGeometry},
      {Model::Fragment, makeFragment},
      {Model::TaskEXT, makeTask},
      {Model::MeshEXT, makeMesh},
      {Model::RayGenerationKHR, makeRays},
      {Model::IntersectionKHR, makeRays},
      {Model::AnyHitKHR, makeRays},
      {Model::ClosestHitKHR, makeRays},
      {Model::MissKHR, makeRays},
      {Model::CallableKHR, makeRays},
  };
  for (auto [known, make] : kStages)
    if (known == model)
      return make;
  return nullptr;
}

Stage::Stage(const StageContext &context)
    : StageContext(context), stage(stageBitOf(original.model)) {
  for (const AnalyzedShader *version : versions)
    for (const Instruction &each : version->module.instructions())
      if (each.opcode() == Op::OpExtension && (each.string(0) == "SPV_EXT_shader_tile_image" ||
                                               each.string(0) == "SPV_QCOM_tile_shading"))
        throw Unsupported(std::string(each.string(0)) +
                          " needs a kind of render pass that is not used");
  draft.pipeline().stages.push_back({.stage = stage});
  draft.pipeline().graphics.rasterize = stage == VK_SHADER_STAGE_FRAGMENT_BIT;
  draft.hints.resolution = inputs.imageSize.value_or(kDefaultImageSize);
}

void Stage::place(const plan::Launch &launch, const AnalyzedShader &, plan::Plan &plan) const {
  plan::Step &step = plan.steps[draft.before.size()];
  step.arguments = launch.arguments;
  step.drawIndex = launch.drawIndex;
  for (uint32_t index : perLaunch) {
    plan::Resource &resource = plan.resources[index];
    size_t filled = resource.data.size(), stride = resource.layout.stride;
    resource.layout.count = launch.arguments[0] * launch.arguments[1] * launch.arguments[2];
    resource.data.resize(resource.layout.count * stride);
    for (; filled < resource.data.size(); filled += stride)
      std::copy_n(&resource.data[0], stride, &resource.data.edit()[filled]);
  }
}

bool Stage::varies(spv::BuiltIn which) const { return isVariedByLaunches(which, original.model); }

Records Stage::addRecords(plan::Resource resource, plan::Field record, VkShaderStageFlags stages,
                          Draft::Recipe recipe, std::optional<uint32_t> count) {
  constexpr uint64_t kStream = 0xFEED1000;
  const std::array<uint32_t, 4> &grid = draft.plan.steps.front().arguments;
  double records = count ? *count : 1.0 * grid[0] * grid[1] * grid[2];
  uint32_t stride = std::max<uint32_t>((extentOf(record) + 3) / 4 * 4, 4);
  Draft::resize(resource, static_cast<uint64_t>(std::min(records * stride, 0x1p50)));
  resource.layout = {.name = std::exchange(record.name, {}),
                     .count = static_cast<uint32_t>(records),
                     .stride = stride};
  resource.layout.members.push_back(std::move(record));
  uint32_t index =
      draft.add(std::move(resource), kStream + draft.plan.resources.size(), std::move(recipe));
  if (!count)
    perLaunch.push_back(index);
  uint32_t binding = bindings.takeFreeBinding();
  draft.bindBuffer(binding, index, stages);
  return {binding, stride / 4};
}

uint32_t Stage::addPartner(Model model, uint32_t module) {
  draft.pipeline().stages.push_back({.stage = stageBitOf(model), .module = module});
  return static_cast<uint32_t>(draft.pipeline().stages.size() - 1);
}

} // namespace spvrt::harness
