#include "harness/Launch.h"

#include "plan/Format.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using Mode = spv::ExecutionMode;

constexpr uint64_t kFeedStream = 0xFEED0000;

/// The models that are run are numbered like Vulkan's stage bits.
VkShaderStageFlagBits stageOf(Model model) { return VkShaderStageFlagBits(1U << word(model)); }

/// A lower bound of the bytes that a type takes.
uint64_t packedSize(const Index &index, Id type) {
  if (index.scalar(type).bits || index.isAddress(type))
    return index.isAddress(type) ? 8 : index.scalar(type).size();
  if (index[type].opcode() != Op::OpTypeStruct)
    return index.length(type) * packedSize(index, index.element(type));
  uint64_t size = 0;
  for (size_t member = 0; member < index[type].operands.size(); ++member)
    size += packedSize(index, index[type].operand(member));
  return size;
}

uint64_t sharedMemory(const Shader &shader) {
  uint64_t plain = 0, aliased = 0;
  for (const auto &[variable, use] : shader.uses)
    if (shader.index.storage(variable) == spv::StorageClass::Workgroup) {
      Id type = shader.index.contents(variable);
      if (shader.index.decoration(type, spv::Decoration::Block))
        aliased = std::max(aliased, packedSize(shader.index, type));
      else
        plain += packedSize(shader.index, type);
    }
  return plain + aliased;
}

/// The components that the locations of a record stand for.
uint32_t locationComponents(uint32_t strideInWords) { return strideInWords - record::kLocations; }

} // namespace

Launch::Launch(Draft &draft, const std::vector<const Shader *> &versions, Bindings &bindings,
               const plan::Inputs &inputs)
    : stage(stageOf(versions.front()->model)), draft(draft), versions(versions),
      original(*versions.front()), bindings(bindings), inputs(inputs) {
  draft.pipeline().stages.push_back({.stage = stage});
  draft.pipeline().graphics.rasterize = original.model == Model::Fragment;
  draft.hints.resolution = inputs.imageSize.value_or(kDefaultImageSize);
  switch (original.model) {
  case Model::GLCompute:
    addDispatch();
    break;
  case Model::Vertex:
    addVertexDraw();
    break;
  case Model::Geometry:
    addGeometryDraw();
    break;
  case Model::Fragment:
    addFragmentDraw();
    break;
  default:
    addTessellationDraw();
  }
}

plan::Program Launch::program(const Shader &version) const {
  plan::Program modules(kOwnModules, {{}, "main"});
  modules[0] = {original.model == Model::GLCompute
                    ? Words(version.words.begin(), version.words.end())
                    : withCapture(version, frame),
                version.name};
  if (draft.pipeline().stages.size() > 1)
    modules[1].words = makeFeeder(version, frame);
  if (draft.pipeline().stages.size() > 2)
    modules[2].words = makeIdleStage(version, frame);
  return modules;
}

void Launch::addDispatch() {
  std::array<uint32_t, 3> size = original.workgroupSize(), groups{1, 1, 1};
  // Workgroups that a shader cannot tell apart would race for the same memory.
  bool isLine = !original.axes[1] && !original.axes[2];
  for (size_t axis = 0; axis < 3; ++axis) {
    if (!original.axes[axis])
      continue;
    if (axis < 2 && inputs.imageSize)
      groups[axis] = ((*inputs.imageSize)[axis] - 1) / size[axis] + 1;
    else if (isLine)
      groups[axis] = std::clamp(256 / size[axis], 2U, 64U);
    else
      groups[axis] = axis == 2 ? 2 : std::clamp(kDefaultImageSize[axis] / size[axis], 2U, 8U);
  }
  groups = inputs.dispatch.value_or(groups);
  draft.plan.steps.push_back({.arguments = {groups[0], groups[1], groups[2]}});
  double total = 1;
  for (size_t axis = 0; axis < 3; ++axis)
    total *= static_cast<double>(size[axis]) * groups[axis];
  invocations = static_cast<uint64_t>(std::min(total, 0x1p32));

  for (const Shader *version : versions) {
    size = version->workgroupSize();
    for (size_t axis = 0; axis < 3; ++axis)
      draft.requireLimit("maxComputeWorkGroupSize[" + std::to_string(axis) + "]", size[axis]);
    draft.requireLimit("maxComputeWorkGroupInvocations", uint64_t{size[0]} * size[1] * size[2]);
    draft.requireLimit("maxComputeSharedMemorySize", sharedMemory(*version));
  }
}

uint32_t Launch::addFeed(uint32_t records, VkShaderStageFlagBits reader,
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

void Launch::addCapture(const std::string &name, uint64_t records) {
  plan::Resource capture{.name = "the stage's output",
                         .layout = emptyRecords(name, std::min<uint64_t>(records, UINT32_MAX)),
                         .observed = true};
  for (const Shader *version : versions)
    addToRecord(capture.layout, outputsOf(*version));
  if (original.model == Model::Geometry)
    for (auto [member, place] : {std::pair("(stream)", record::kStream),
                                 std::pair("(follows the end of a primitive)", record::kCut)})
      capture.layout.members[0].members.push_back({member, place * 4, plan::kUint32});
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

void Launch::addDraw(uint32_t vertices, uint32_t instances) {
  draft.plan.steps.push_back({.kind = plan::Step::Kind::Draw, .arguments = {vertices, instances}});
}

void Launch::addVertexDraw() {
  constexpr uint32_t instances = 2;
  frame.width = 48;
  invocations = frame.width * instances;
  uint32_t feed = addFeed(frame.width, stage);
  std::map<uint32_t, std::pair<Scalar, uint32_t>> locations;
  for (const Shader *version : versions)
    for (const Varying &input : inputsOf(*version))
      for (const Leaf &leaf : input.leaves) {
        // An attribute of 32 bits may feed an input of 16.
        Scalar wide{leaf.scalar.kind, std::max<uint8_t>(leaf.scalar.bits, 32)};
        uint32_t &count = locations.try_emplace(*leaf.location, wide, 0).first->second.second;
        count = std::max(count, leaf.component + 1);
      }
  for (const auto &[location, contents] : locations)
    draft.pipeline().graphics.attributes.push_back(
        {location, feed, plan::findFormat(contents.first, contents.second)->format,
         (record::kLocations + location * 4) * 4, frame.feedStride * 4});
  addCapture("vertex", invocations);
  draft.requireLimit("maxVertexOutputComponents", locationComponents(frame.captureStride));
  addDraw(frame.width, instances);
}

void Launch::addGeometryDraw() {
  constexpr std::tuple<Mode, VkPrimitiveTopology, uint32_t> primitives[] = {
      {Mode::InputPoints, VK_PRIMITIVE_TOPOLOGY_POINT_LIST, 1},
      {Mode::InputLines, VK_PRIMITIVE_TOPOLOGY_LINE_LIST, 2},
      {Mode::Triangles, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, 3},
      {Mode::InputLinesAdjacency, VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY, 4},
      {Mode::InputTrianglesAdjacency, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY, 6}};
  for (auto [mode, topology, vertices] : primitives)
    if (original.mode(mode)) {
      draft.pipeline().graphics.topology = topology;
      frame.inputVertices = vertices;
    }
  for (const Shader *version : versions) {
    frame.outputVertices = std::max(frame.outputVertices, version->modeOr(Mode::OutputVertices, 1));
    frame.invocations = std::max(frame.invocations, version->modeOr(Mode::Invocations, 1));
  }
  uint64_t records = frame.invocations * (uint64_t{frame.outputVertices} + 1);
  auto count = static_cast<uint32_t>(std::clamp<uint64_t>(2048 / records, 2, 16));
  invocations = uint64_t{count} * frame.invocations;
  addFeed(count * frame.inputVertices, VK_SHADER_STAGE_VERTEX_BIT);
  addCapture("vertex", count * records);
  draft.requireLimit("maxGeometryOutputVertices", frame.outputVertices);
  draft.requireLimit("maxGeometryShaderInvocations", frame.invocations);
  draft.requireLimit("maxGeometryInputComponents", locationComponents(frame.feedStride));
  draft.requireLimit("maxGeometryOutputComponents", locationComponents(frame.captureStride));
  addDraw(count * frame.inputVertices);
}

void Launch::addTessellationDraw() {
  constexpr uint32_t patches = 4, largestPatch = 32;
  bool isControl = original.model == Model::TessellationControl;
  frame.inputVertices = largestPatch;
  for (const Varying &input : inputsOf(original))
    if (uint32_t length =
            input.perVertex ? original.index.length(original.index.contents(input.variable)) : 0)
      frame.inputVertices = std::min(frame.inputVertices, length);
  if (!isControl)
    frame.inputVertices = original.modeOr(Mode::OutputVertices, frame.inputVertices);
  draft.pipeline().graphics.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
  draft.pipeline().graphics.patchSize = frame.inputVertices;

  if (isControl) {
    for (const Shader *version : versions)
      frame.outputVertices =
          std::max(frame.outputVertices, version->modeOr(Mode::OutputVertices, 4));
    invocations = uint64_t{patches} * frame.outputVertices;
    addFeed(patches * frame.inputVertices, VK_SHADER_STAGE_VERTEX_BIT);
    addCapture("vertex", invocations + patches);
    draft.requireLimit("maxTessellationPatchSize", frame.outputVertices);
  } else {
    // Levels that the spacing does not round give segments of equal length.
    uint32_t least = original.mode(Mode::SpacingFractionalOdd) ? 3 : 2;
    invocations = patches * kTessellationGrid * kTessellationGrid;
    addFeed(patches * (frame.inputVertices + 1), VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
            [least](Filler &filler, plan::Resource &feed) {
              for (uint64_t start = 0; start < feed.data.size(); start += feed.layout.stride)
                for (uint32_t level = 0; level < 6; ++level)
                  plan::writeBits(feed.data, start * 8 + (record::kOuterLevels + level) * 32, 32,
                                  plan::kFloat32.fromNumber(least + (filler.next() % 2 ? 2 : 0)));
            });
    addCapture("vertex", invocations);
  }
  std::string limit = isControl ? "maxTessellationControlPerVertex" : "maxTessellationEvaluation";
  draft.requireLimit(limit + "InputComponents", locationComponents(frame.feedStride));
  if (!isControl)
    draft.requireLimit(limit + "OutputComponents", locationComponents(frame.captureStride));
  draft.pipeline().stages.push_back({.stage = isControl
                                                  ? VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT
                                                  : VK_SHADER_STAGE_VERTEX_BIT,
                                     .module = 2});
  addDraw(patches * frame.inputVertices);
}

} // namespace spvrt::harness
