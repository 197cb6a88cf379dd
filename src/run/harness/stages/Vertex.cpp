#include "run/harness/stages/Graphics.h"
#include "run/plan/Format.h"

#include <algorithm>
#include <cmath>

namespace spvrt::harness {
namespace {

constexpr run::DrawSize kUsualDraw{48, 2};

class Vertex final : public Graphics {
public:
  explicit Vertex(const StageContext &context)
      : Graphics(context), mostVertices(inputs.draw.value_or(kUsualDraw)[0]),
        mostInstances(inputs.draw.value_or(kUsualDraw)[1]) {
    invocations = uint64_t{mostVertices} * mostInstances;
    uint32_t feed = addFeed(mostVertices, stage);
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
    addDraw(mostVertices, mostInstances);
  }

  void vary(plan::Launch &launch, Filler &random) const override {
    Graphics::vary(launch, random);
    auto &[vertices, instances, firstVertex, firstInstance] = launch.arguments;
    if (!inputs.draw) {
      firstVertex = random.percent(50) ? random.below(mostVertices / 2) : 0;
      // A shader may have a table of as few vertices as a triangle or a cube has.
      if (vertices > 1 && random.percent(30))
        vertices = 2 + random.below(random.percent(50) ? 5 : mostVertices);
      vertices = std::min(vertices, mostVertices - firstVertex);
      if (random.percent(60))
        firstInstance =
            static_cast<uint32_t>(std::pow(random.percent(70) ? 512 : 1 << 22, random.unit()));
    }
    if (std::ranges::any_of(versions, [](const Shader *version) {
          return version->builtinInput(spv::BuiltIn::DrawIndex) != 0;
        }))
      launch.drawIndex = random.below(5);
  }

  void observe(Capturer &capturer) const override {
    EntryBuilder &editor = capturer.editor;
    capturer.callShader();
    Id instance = editor.apply(Op::OpUMod, editor.builtin(spv::BuiltIn::InstanceIndex),
                               editor.constant(mostInstances));
    capturer.capture(
        editor.scale(instance, mostVertices, editor.builtin(spv::BuiltIn::VertexIndex)));
  }

private:
  const uint32_t mostVertices, mostInstances;
};

} // namespace

std::unique_ptr<Stage> makeVertex(const StageContext &context) {
  return std::make_unique<Vertex>(context);
}

} // namespace spvrt::harness
