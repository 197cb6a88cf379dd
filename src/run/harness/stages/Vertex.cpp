#include "run/harness/stages/Graphics.h"
#include "run/plan/Format.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

class Vertex final : public Graphics {
public:
  explicit Vertex(const StageContext &context) : Graphics(context, VK_SHADER_STAGE_VERTEX_BIT) {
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

  void observe(Capturer &capturer) const override {
    EntryBuilder &editor = capturer.editor;
    capturer.callShader();
    capturer.capture(editor.scale(editor.builtin(spv::BuiltIn::InstanceIndex), frame.width,
                                  editor.builtin(spv::BuiltIn::VertexIndex)));
  }
};

} // namespace

std::unique_ptr<Stage> makeVertex(const StageContext &context) {
  return std::make_unique<Vertex>(context);
}

} // namespace spvrt::harness
