#include "run/harness/stages/Graphics.h"
#include "run/plan/Format.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

constexpr uint32_t kInstances = 2;

class Vertex final : public Graphics {
public:
  explicit Vertex(const StageContext &context) : Graphics(context) {
    frame.width = 48;
    invocations = frame.width * kInstances;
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
    addDraw(frame.width, kInstances);
  }

  void vary(plan::Launch &launch, Filler &random) const override {
    Graphics::vary(launch, random);
    auto &[vertices, instances, firstVertex, firstInstance] = launch.arguments;
    firstVertex = random.percent(50) ? random.below(frame.width / 2) : 0;
    vertices = std::min(vertices, frame.width - firstVertex);
    firstInstance = random.percent(50) ? random.below(random.percent(50) ? 4 : 40) : 0;
    if (std::ranges::any_of(versions, [](const Shader *version) {
          return version->builtinInput(spv::BuiltIn::DrawIndex) != 0;
        }))
      launch.drawIndex = random.below(5);
  }

  void observe(Capturer &capturer) const override {
    EntryBuilder &editor = capturer.editor;
    capturer.callShader();
    Id instance = editor.apply(Op::OpUMod, editor.builtin(spv::BuiltIn::InstanceIndex),
                               editor.constant(kInstances));
    capturer.capture(
        editor.scale(instance, frame.width, editor.builtin(spv::BuiltIn::VertexIndex)));
  }
};

} // namespace

std::unique_ptr<Stage> makeVertex(const StageContext &context) {
  return std::make_unique<Vertex>(context);
}

} // namespace spvrt::harness
