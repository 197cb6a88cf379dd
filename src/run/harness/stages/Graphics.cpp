#include "run/harness/stages/Graphics.h"

#include <algorithm>

namespace spvrt::harness {

constexpr uint64_t kFeedStream = 0xFEED0000;

Graphics::Graphics(const StageContext &context) : Stage(context), builtIns(versions, isSearched) {
  if (!builtIns.empty())
    addSettings();
}

void Graphics::addSettings() {
  if (settings != plan::kNone)
    return;
  settings = draft.add(
      {.name = "the settings of the draw", .data = plan::Bytes(4 * (1 + builtIns.size()))}, 0,
      nullptr);
  draft.bindBuffer(frame.settingsBinding.emplace(bindings.takeFreeBinding()), settings, stage);
}

void Graphics::place(const plan::Launch &launch, const AnalyzedShader &version,
                     plan::Plan &plan) const {
  Stage::place(launch, version, plan);
  if (settings == plan::kNone)
    return;
  run::ImageSize size = launch.target.value_or(draft.hints.resolution);
  Words words = builtIns.wordsFor(launch, std::ranges::max(size));
  words.insert(words.begin(), size[0]);
  plan.resources[settings].data = plan::toBytes(asBytes(words));
}

plan::Program Graphics::program(const AnalyzedShader &version) const {
  plan::Program modules(kOwnModules, {{}, "main"});
  Capturer capturer(version, frame);
  capturer.prologue = builtIns.redirect(version, capturer.editor, capturer.settings, 1);
  observe(capturer);
  modules[0] = {capturer.editor.finish(), version.name};
  if (draft.pipeline().stages.size() > 1)
    modules[1].words = makeFeeder(version, frame);
  if (draft.pipeline().stages.size() > 2)
    modules[2].words = makeIdleStage(version, frame);
  return modules;
}

void Graphics::vary(plan::Launch &launch, Filler &random) const {
  if (random.percent(25) && !inputs.draw && original.model != Model::Fragment)
    launch.arguments = {std::max(frame.inputVertices, 1U), 1};
  builtIns.vary(launch, random, inputs.draw.has_value());
}

uint32_t Graphics::addFeed(uint32_t records, VkShaderStageFlagBits reader,
                           const std::function<void(Filler &, plan::Resource &)> &shape) {
  plan::Resource feed{.name = "the stage's inputs", .layout = emptyRecords("vertex", records)};
  for (const AnalyzedShader *version : versions)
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

void Graphics::resetCapture(plan::Resource &capture, uint64_t records) const {
  Draft::resize(capture, records * capture.layout.stride);
  capture.layout.count = std::min<uint64_t>(records, UINT32_MAX);
  for (uint64_t at = 0; at < capture.data.size() / 4; ++at)
    plan::writeBits(capture.data.edit(), at * 32, 32, sentinelAt(at % frame.captureStride));
}

uint32_t Graphics::addCapture(const std::string &name, uint64_t records,
                              const std::vector<plan::Field> &extra) {
  plan::Resource capture{.name = "the stage's output",
                         .layout = emptyRecords(name, std::min<uint64_t>(records, UINT32_MAX)),
                         .observed = true};
  for (const AnalyzedShader *version : versions)
    addToRecord(capture.layout, outputsOf(*version));
  for (const plan::Field &field : extra)
    capture.layout.members[0].members.push_back(field);
  frame.capture = true;
  frame.captureStride = capture.layout.stride / 4;
  resetCapture(capture, records);
  uint32_t index = draft.add(std::move(capture), 0, nullptr);
  draft.bindBuffer(frame.captureBinding = bindings.takeFreeBinding(), index, stage);
  draft.plan.features.emplace_back(original.model == Model::Fragment
                                       ? "fragmentStoresAndAtomics"
                                       : "vertexPipelineStoresAndAtomics");
  return index;
}

uint32_t Graphics::countPrimitives(uint32_t usual) const {
  return inputs.draw ? std::max((*inputs.draw)[0] / frame.inputVertices, 1U) : usual;
}

void Graphics::addDraw(uint32_t vertices, uint32_t instances) {
  draft.plan.steps.push_back({.kind = plan::Step::Kind::Draw, .arguments = {vertices, instances}});
}

} // namespace spvrt::harness
