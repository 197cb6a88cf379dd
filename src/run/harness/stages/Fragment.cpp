#include "run/harness/Images.h"
#include "run/harness/stages/Graphics.h"
#include "run/plan/Format.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

namespace spvrt::harness {
namespace {

/// Cells a side, of two triangles each.
constexpr uint32_t kCells = 4, kVertices = kCells * kCells * 6;
/// Of a searched launch whose target has one long side.
constexpr uint64_t kMostPixels = 1 << 13;

/// Places the triangles so that each pixel is covered once.
///
/// A plain launch has one full-screen triangle, over which each `vec2` runs from 0 to 1, as shaders
/// for whole screens expect. The others have a mesh, in which flat inputs, depth, perspective and
/// facing vary.
void placeTriangles(Filler &filler, plan::Resource &feed, const std::vector<uint32_t> &pairs) {
  bool plain = filler.kind() == FillKind::Plain;
  for (uint32_t vertex = 0; vertex < kVertices; ++vertex) {
    auto set = [&](uint32_t place, double value) {
      plan::writeBits(feed.data.edit(), uint64_t{vertex} * feed.layout.stride * 8 + place * 32, 32,
                      plan::kFloat32.fromNumber(value));
    };
    double u = vertex == 1 ? 2 : 0, v = vertex == 2 ? 2 : 0, z = 0.5, w = 1;
    if (plain) {
      for (uint32_t place : pairs) {
        set(place, u);
        set(place + 1, v);
      }
    } else {
      constexpr std::array<uint32_t, 6> corners{0, 1, 2, 3, 1, 2};
      uint32_t cell = vertex / 6, corner = corners[vertex % 6];
      uint32_t column = cell % kCells + corner % 2, row = cell / kCells + corner / 2;
      u = static_cast<double>(column) / kCells;
      v = static_cast<double>(row) / kCells;
      z = filler.unit();
      w = 1 << filler.next() % 3;
    }
    std::array position{u * 2 - 1, v * 2 - 1, z, 1.0};
    for (uint32_t axis = 0; axis < 4; ++axis)
      set(record::kPosition + axis, position[axis] * w);
    for (uint32_t place = record::kClip; place < record::kOuterLevels; ++place)
      set(place, filler.unit());
  }
}

/// Whether the shader runs once for each sample.
bool shadesSamples(const AnalyzedShader &shader) {
  return shader.builtinInput(spv::BuiltIn::SampleId) ||
         shader.builtinInput(spv::BuiltIn::SamplePosition) ||
         std::any_of(shader.uses.begin(), shader.uses.end(), [&](const auto &use) {
           return shader.module.decoration(use.first, spv::Decoration::Sample).has_value();
         });
}

/// Whether it can tell which samples of a pixel are covered.
bool seesCoverage(const AnalyzedShader &shader) {
  const Module &module = shader.module;
  auto interpolates = [&](const Instruction &each) {
    return isStd450(each) && (each.operand(1) == GLSLstd450InterpolateAtCentroid ||
                              each.operand(1) == GLSLstd450InterpolateAtSample);
  };
  auto isCentroid = [](const Instruction &each) {
    bool isOfMember = each.opcode() == Op::OpMemberDecorate;
    return (isOfMember || each.opcode() == Op::OpDecorate) &&
           each.operand(1 + isOfMember) == word(spv::Decoration::Centroid);
  };
  return shadesSamples(shader) || shader.builtinInput(spv::BuiltIn::SampleMask) ||
         std::ranges::any_of(module.globals(), isCentroid) ||
         std::ranges::any_of(module.instructions(), interpolates);
}

class Fragment final : public Graphics {
public:
  explicit Fragment(const StageContext &context) : Graphics(context) {
    plan::Graphics &graphics = draft.pipeline().graphics;
    auto [width, height] = draft.hints.resolution;
    if (dependsOnSamples())
      samples = inputs.samples.value_or(shadesSamples(original) ? kUsualSamples : 1);
    graphics.samples = samples;
    setSize(graphics, width, height);
    invocations = uint64_t{width} * height * samples;

    std::vector<uint32_t> pairs;
    for (const Varying &input : inputsOf(original))
      if (input.leaves.size() == 2 && input.leaves[0].scalar == plan::kFloat32 &&
          input.leaves[0].location && input.leaves[1].word == input.leaves[0].word + 1)
        pairs.push_back(input.leaves[0].word);
    addFeed(kVertices, VK_SHADER_STAGE_VERTEX_BIT,
            [pairs](Filler &filler, plan::Resource &feed) { placeTriangles(filler, feed, pairs); });
    draft.requireLimit("maxFragmentInputComponents", frame.feedStride - record::kLocations);
    addTargets();
    addDraw(kVertices);
  }

  void vary(plan::Launch &launch, Filler &random) const override {
    launch.isOnePixel = random.percent(25);
    Graphics::vary(launch, random);
    // The pipelines that copy multisampled images are made for one size.
    if (!launch.isOnePixel && !inputs.imageSize && draft.helpers.empty() && random.percent(60))
      launch.target = drawExtent(random, kMostPixels);
  }

  bool dependsOnSamples() const override {
    return std::ranges::any_of(versions,
                               [](const AnalyzedShader *each) { return seesCoverage(*each); });
  }

  uint64_t invocationsOf(const plan::Launch &launch) const override {
    auto [width, height] = launch.target.value_or(draft.hints.resolution);
    return uint64_t{width} * height * samples;
  }

  void place(const plan::Launch &launch, const AnalyzedShader &version,
             plan::Plan &plan) const override {
    Graphics::place(launch, version, plan);
    plan::Graphics &graphics = plan.pipelines.front().graphics;
    if (launch.isOnePixel)
      graphics.width = graphics.height = 1;
    if (!launch.target || *launch.target == run::ImageSize{graphics.width, graphics.height})
      return;
    auto [width, height] = *launch.target;
    setSize(graphics, width, height);
    for (const plan::Target &target : graphics.targets)
      if (target.resource != plan::kNone)
        resetTarget(plan.resources[target.resource], width, height);
    if (frame.capture)
      resetCapture(plan.resources[captured], invocationsOf(launch));
  }

  void observe(Capturer &capturer) const override {
    EntryBuilder &editor = capturer.editor;
    capturer.callShader();
    if (!frame.capture)
      return;
    Id place = editor.builtin(spv::BuiltIn::FragCoord, plan::kFloat32, 4);
    Id row = capturer.gridCoordinate(place, 1, 1, 0);
    Id width = editor.load(editor.wordPointer(capturer.settings, editor.constant(0)));
    Id index =
        editor.add(editor.apply(Op::OpIMul, row, width), capturer.gridCoordinate(place, 0, 1, 0));
    capturer.capture(samples > 1 ? editor.scale(index, samples, firstSample(capturer)) : index);
  }

private:
  static void setSize(plan::Graphics &graphics, uint32_t width, uint32_t height) {
    graphics.width = width;
    graphics.height = height;
    graphics.viewport = {0, 0, static_cast<float>(width), static_cast<float>(height), 0, 1};
  }

  static void resetTarget(plan::Resource &image, uint32_t width, uint32_t height) {
    image.shape = {.width = width, .height = height};
    Draft::resize(image, image.shape.texels() * 16);
    fillWithSentinel(image.data.edit());
  }

  /// The invocations of one pixel cover different samples, so each has a record of its own.
  Id firstSample(Capturer &capturer) const {
    EntryBuilder &editor = capturer.editor;
    if (shadesSamples(original)) {
      editor.capability(spv::Capability::SampleRateShading);
      return editor.builtin(spv::BuiltIn::SampleId);
    }
    Id variable = capturer.shader.builtinInput(spv::BuiltIn::SampleMask), type = editor.uintType();
    if (variable) {
      type = capturer.shader.module.element(capturer.shader.module.contents(variable));
    } else {
      variable = editor.variable(spv::StorageClass::Input,
                                 editor.type(Op::OpTypeArray, {type, editor.constant(1)}));
      editor.decorate(variable, spv::Decoration::BuiltIn, {word(spv::BuiltIn::SampleMask)});
      editor.decorate(variable, spv::Decoration::Flat);
    }
    Id pointer =
        editor.compute(Op::OpAccessChain, editor.pointerType(spv::StorageClass::Input, type),
                       {variable, editor.constant(0)});
    Id mask = editor.asWord(editor.compute(Op::OpLoad, type, {pointer}));
    Id below = editor.apply(Op::OpBitwiseAnd, editor.apply(Op::OpISub, mask, editor.constant(1)),
                            editor.compute(Op::OpNot, editor.uintType(), {mask}));
    return editor.apply(Op::OpUMod, editor.compute(Op::OpBitCount, editor.uintType(), {below}),
                        editor.constant(samples));
  }

  void addTargets() {
    // Every device has four color attachments. What they cannot hold is captured. So is the second
    // source of a blend, whose bits no blend would pass on unchanged.
    constexpr uint32_t attachments = 4;
    bool needsCapture = false;
    std::vector<plan::Target> targets;
    for (const AnalyzedShader *version : versions)
      for (const Varying &output : outputsOf(*version))
        for (const Leaf &leaf : output.leaves) {
          if (leaf.location)
            draft.requireLimit("maxFragmentOutputAttachments", uint64_t{*leaf.location} + 1);
          if (leaf.isSecondSource)
            draft.plan.features.emplace_back("dualSrcBlend");
          if (!leaf.location || *leaf.location >= attachments || leaf.isSecondSource ||
              samples > 1 || (leaf.scalar.bits != 32 && !leaf.scalar.isFloat())) {
            needsCapture = true;
            continue;
          }
          targets.resize(std::max<size_t>(targets.size(), *leaf.location + 1), {.writeMask = 0});
          plan::Target &target = targets[*leaf.location];
          target.writeMask |= 1U << leaf.component;
          if (target.resource != plan::kNone)
            continue;
          plan::Resource image{.name = "output '" + leaf.name.substr(0, leaf.name.rfind('.')) +
                                       "' at location " + std::to_string(*leaf.location),
                               .format = plan::findFormat({leaf.scalar.kind, 32}, 4)->format,

                               .observed = true,
                               .label = leaf.name.substr(0, leaf.name.rfind('.'))};
          resetTarget(image, draft.hints.resolution[0], draft.hints.resolution[1]);
          target.resource = draft.add(std::move(image), 0, nullptr);
        }
    draft.pipeline().graphics.targets = std::move(targets);
    if (!needsCapture)
      return;
    captured = addCapture(samples > 1 ? "sample" : "pixel", invocations);
    addSettings();
  }

  uint32_t samples = 1, captured = plan::kNone;
};

} // namespace

std::unique_ptr<Stage> makeFragment(const StageContext &context) {
  return std::make_unique<Fragment>(context);
}

} // namespace spvrt::harness
