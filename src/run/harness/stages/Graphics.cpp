#include "run/harness/stages/Graphics.h"

namespace spvrt::harness {

constexpr uint64_t kFeedStream = 0xFEED0000;

plan::Program Graphics::program(const Shader &version) const {
  plan::Program modules(kOwnModules, {{}, "main"});
  Capturer capturer(version, frame);
  observe(capturer);
  modules[0] = {capturer.editor.finish(), version.name};
  if (draft.pipeline().stages.size() > 1)
    modules[1].words = makeFeeder(version, frame);
  if (draft.pipeline().stages.size() > 2)
    modules[2].words = makeIdleStage(version, frame);
  return modules;
}

void Graphics::vary(plan::Launch &launch, Filler &random) const {
  if (random.percent(25))
    launch.arguments = {std::max(frame.inputVertices, 1U), 1};
}

uint32_t Graphics::addFeed(uint32_t records, VkShaderStageFlagBits reader,
                           const std::function<void(Filler &, plan::Resource &)> &shape) {
  plan::Resource feed{.name = "the stage's inputs", .layout = emptyRecords("vertex", records)};
  for (const Shader *version : versions)
    addToRecord(feed.layout, inputsOf(*version));
  frame.feedStride = feed.layout.stride / 4;
  Draft::resize(feed, uint64_t{records} * feed.layout.stride);
  uint32_t index = draft.add(std::move(feed), kFeedStream,
                             [shape](Filler &filler, plan::Plan &plan, uint32_t resource) {
                               filler.fill(plan.resources, resource);
                               if (shape)
                                 shape(filler, plan.resources[resource]);
                             });
  if (reader != stage) {
    draft.bindBuffer(frame.feedBinding = bindings.takeFreeBinding(), index, reader);
    draft.pipeline().stages.push_back({.stage = reader, .module = 1});
    if (reader == VK_SHADER_STAGE_VERTEX_BIT)
      draft.requireLimit("maxVertexOutputComponents", locationComponents(frame.feedStride));
  }
  return index;
}

void Graphics::addCapture(const std::string &name, uint64_t records,
                          const std::vector<plan::Field> &extra) {
  plan::Resource capture{.name = "the stage's output",
                         .layout = emptyRecords(name, std::min<uint64_t>(records, UINT32_MAX)),
                         .observed = true};
  for (const Shader *version : versions)
    addToRecord(capture.layout, outputsOf(*version));
  for (const plan::Field &field : extra)
    capture.layout.members[0].members.push_back(field);
  frame.capture = true;
  frame.captureStride = capture.layout.stride / 4;
  Draft::resize(capture, records * capture.layout.stride);
  for (uint64_t at = 0; at < capture.data.size() / 4; ++at)
    plan::writeBits(capture.data, at * 32, 32, sentinelAt(at % frame.captureStride));
  draft.bindBuffer(frame.captureBinding = bindings.takeFreeBinding(),
                   draft.add(std::move(capture), 0, nullptr), stage);
  draft.plan.features.emplace_back(original.model == Model::Fragment
                                       ? "fragmentStoresAndAtomics"
                                       : "vertexPipelineStoresAndAtomics");
}

void Graphics::addDraw(uint32_t vertices, uint32_t instances) {
  draft.plan.steps.push_back({.kind = plan::Step::Kind::Draw, .arguments = {vertices, instances}});
}

} // namespace spvrt::harness
