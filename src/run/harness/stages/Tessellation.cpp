#include "run/harness/stages/Graphics.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using Mode = spv::ExecutionMode;
using spv::BuiltIn;

/// A tessellated vertex is captured at the nearest point of a grid with this many points a side.
/// With the levels that are fed, no two vertices share a point.
constexpr uint32_t kTessellationGrid = 13;

class Tessellation final : public Graphics {
public:
  explicit Tessellation(const StageContext &context) : Graphics(context) {
    constexpr uint32_t largestPatch = 32;
    bool isControl = original.model == Model::TessellationControl;
    frame.inputVertices = largestPatch;
    for (const Varying &input : inputsOf(original))
      if (uint32_t length = input.perVertex
                                ? original.module.length(original.module.contents(input.variable))
                                : 0)
        frame.inputVertices = std::min(frame.inputVertices, length);
    if (!isControl)
      frame.inputVertices = original.modeOr(Mode::OutputVertices, frame.inputVertices);
    uint32_t patches = countPrimitives(4);
    draft.pipeline().graphics.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    draft.pipeline().graphics.patchSize = frame.inputVertices;

    if (isControl) {
      for (const AnalyzedShader *version : versions)
        frame.outputVertices =
            std::max(frame.outputVertices, version->modeOr(Mode::OutputVertices, 4));
      invocations = uint64_t{patches} * frame.outputVertices;
      addFeed(patches * frame.inputVertices, VK_SHADER_STAGE_VERTEX_BIT);
      addCapture("vertex", invocations + patches);
      draft.requireLimit("maxTessellationPatchSize", frame.outputVertices);
    } else {
      // Levels that the spacing does not round give segments of equal length.
      uint32_t least = original.mode(Mode::SpacingFractionalOdd) ? 3 : 2;
      invocations = uint64_t{patches} * kTessellationGrid * kTessellationGrid;
      addFeed(patches * (frame.inputVertices + 1), VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
              [least](Filler &filler, plan::Resource &feed) {
                for (uint64_t start = 0; start < feed.data.size(); start += feed.layout.stride)
                  for (uint32_t level = 0; level < 6; ++level)
                    plan::writeBits(feed.data.edit(),
                                    start * 8 + (record::kOuterLevels + level) * 32, 32,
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

  void observe(Capturer &capturer) const override {
    EntryBuilder &editor = capturer.editor;
    if (original.model == Model::TessellationEvaluation) {
      capturer.callShader();
      Id place = editor.builtin(BuiltIn::TessCoord, plan::kFloat32, 3);
      Id index = editor.builtin(BuiltIn::PrimitiveId);
      for (uint32_t axis : {1, 0})
        index = editor.scale(index, kTessellationGrid,
                             capturer.gridCoordinate(place, axis, kTessellationGrid - 1, 0.45));
      return capturer.capture(index);
    }
    capturer.callShader([&] { barrier(editor); });
    barrier(editor);
    // A patch has a record for each vertex, and then one of its own.
    auto recordOf = [&](Id vertex) {
      return editor.scale(editor.builtin(BuiltIn::PrimitiveId), frame.outputVertices + 1, vertex);
    };
    Id vertexRecord = recordOf(editor.builtin(BuiltIn::InvocationId));
    capturer.capture(vertexRecord, recordOf(editor.constant(frame.outputVertices)));
  }

private:
  static void barrier(EntryBuilder &editor) {
    using enum spv::MemorySemanticsMask;
    bool explicitMemory = editor.usesVulkanMemoryModel();
    editor.emit(
        Op::OpControlBarrier,
        {editor.constant(word(spv::Scope::Workgroup)),
         editor.constant(word(explicitMemory ? spv::Scope::Workgroup : spv::Scope::Invocation)),
         editor.constant(explicitMemory ? word(AcquireRelease) | word(OutputMemory) : 0)});
  }
};

} // namespace

std::unique_ptr<Stage> makeTessellation(const StageContext &context) {
  return std::make_unique<Tessellation>(context);
}

} // namespace spvrt::harness
