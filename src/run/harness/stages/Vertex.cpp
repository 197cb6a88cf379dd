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
    // Every vertex then runs once, however many there are.
    draft.pipeline().graphics.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
    uint32_t feed = addFeed(mostVertices, stage);
    std::map<uint32_t, std::pair<Scalar, uint32_t>> locations;
    for (const AnalyzedShader *version : versions)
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
    if (std::ranges::any_of(versions, [](const AnalyzedShader *version) {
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
    Id one = editor.declare(Op::OpConstant, editor.type(plan::kFloat32),
                            {static_cast<uint32_t>(plan::kFloat32.fromNumber(1))});
    editor.emit(Op::OpStore, {pointerToPointSize(capturer.shader, editor), one});
  }

  uint64_t invocationsOf(const plan::Launch &launch) const override {
    return uint64_t{launch.arguments[0]} * launch.arguments[1];
  }

private:
  /// A pipeline that draws points must write it.
  static Id pointerToPointSize(const AnalyzedShader &shader, EntryBuilder &editor) {
    constexpr auto kOutput = spv::StorageClass::Output;
    const Module &module = shader.module;
    auto isIt = [&](Id id, uint32_t member) {
      return module.decoration(id, spv::Decoration::BuiltIn, member) ==
             word(spv::BuiltIn::PointSize);
    };
    Id real = editor.type(plan::kFloat32);
    for (Id variable : shader.interface()) {
      if (module.storage(variable) != kOutput)
        continue;
      if (isIt(variable, kWhole))
        return variable;
      const Instruction &type = module[module.contents(variable)];
      for (uint32_t member = 0; type.opcode() == Op::OpTypeStruct && member < type.operands.size();
           ++member)
        if (isIt(type.result, member))
          return editor.compute(Op::OpAccessChain, editor.pointerType(kOutput, real),
                                {variable, editor.constant(member)});
    }
    Id made = editor.variable(kOutput, real);
    editor.decorate(made, spv::Decoration::BuiltIn, {word(spv::BuiltIn::PointSize)});
    return made;
  }

  const uint32_t mostVertices, mostInstances;
};

} // namespace

std::unique_ptr<Stage> makeVertex(const StageContext &context) {
  return std::make_unique<Vertex>(context);
}

} // namespace spvrt::harness
