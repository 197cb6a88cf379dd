#include "run/harness/stages/Graphics.h"
#include "run/plan/Format.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

/// Cells a side, of two triangles each.
constexpr uint32_t kCells = 4, kVertices = kCells * kCells * 6;

/// Places the triangles so that each pixel is covered once.
///
/// A plain launch has one full-screen triangle, over which each `vec2` runs from 0 to 1, as shaders
/// for whole screens expect. The others have a mesh, in which flat inputs, depth, perspective and
/// facing vary.
void placeTriangles(Filler &filler, plan::Resource &feed, const std::vector<uint32_t> &pairs) {
  bool plain = filler.kind() == FillKind::Plain;
  for (uint32_t vertex = 0; vertex < kVertices; ++vertex) {
    auto set = [&](uint32_t place, double value) {
      plan::writeBits(feed.data, uint64_t{vertex} * feed.layout.stride * 8 + place * 32, 32,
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
bool shadesSamples(const Shader &shader) {
  return shader.builtinInput(spv::BuiltIn::SampleId) ||
         shader.builtinInput(spv::BuiltIn::SamplePosition) ||
         std::any_of(shader.uses.begin(), shader.uses.end(), [&](const auto &use) {
           return shader.module.decoration(use.first, spv::Decoration::Sample).has_value();
         });
}

class Fragment final : public Graphics {
public:
  explicit Fragment(const StageContext &context) : Graphics(context) {
    plan::Graphics &graphics = draft.pipeline().graphics;
    auto [width, height] = draft.hints.resolution;
    graphics.width = frame.width = width;
    graphics.height = height;
    graphics.samples = frame.samples = shadesSamples(original) ? 4 : 1;
    graphics.viewport = {0, 0, static_cast<float>(width), static_cast<float>(height), 0, 1};
    invocations = uint64_t{width} * height * frame.samples;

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
  }

  void place(const plan::Launch &launch, const Shader &version, plan::Plan &plan) const override {
    Stage::place(launch, version, plan);
    if (launch.isOnePixel)
      plan.pipelines.front().graphics.width = plan.pipelines.front().graphics.height = 1;
  }

  void observe(Capturer &capturer) const override {
    EntryBuilder &editor = capturer.editor;
    capturer.callShader();
    if (!frame.capture)
      return;
    Id place = editor.builtin(spv::BuiltIn::FragCoord, plan::kFloat32, 4);
    Id row = capturer.gridCoordinate(place, 1, 1, 0);
    Id index = editor.scale(row, frame.width, capturer.gridCoordinate(place, 0, 1, 0));
    if (frame.samples > 1) {
      editor.capability(spv::Capability::SampleRateShading);
      index = editor.scale(index, frame.samples, editor.builtin(spv::BuiltIn::SampleId));
    }
    capturer.capture(index);
  }

private:
  void addTargets() {
    // Every device has four color attachments. What they cannot hold is captured. So is the second
    // source of a blend, whose bits no blend would pass on unchanged.
    constexpr uint32_t attachments = 4;
    bool needsCapture = false;
    std::vector<plan::Target> targets;
    for (const Shader *version : versions)
      for (const Varying &output : outputsOf(*version))
        for (const Leaf &leaf : output.leaves) {
          if (leaf.location)
            draft.requireLimit("maxFragmentOutputAttachments", uint64_t{*leaf.location} + 1);
          if (leaf.isSecondSource)
            draft.plan.features.emplace_back("dualSrcBlend");
          if (!leaf.location || *leaf.location >= attachments || leaf.isSecondSource ||
              frame.samples > 1 || (leaf.scalar.bits != 32 && !leaf.scalar.isFloat())) {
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
                               .shape = {.width = frame.width, .height = draft.hints.resolution[1]},
                               .observed = true,
                               .label = leaf.name.substr(0, leaf.name.rfind('.'))};
          Draft::resize(image, image.shape.texels() * 16);
          fillWithSentinel(image.data);
          target.resource = draft.add(std::move(image), 0, nullptr);
        }
    draft.pipeline().graphics.targets = std::move(targets);
    if (needsCapture)
      addCapture(frame.samples > 1 ? "sample" : "pixel", invocations);
  }
};

} // namespace

std::unique_ptr<Stage> makeFragment(const StageContext &context) {
  return std::make_unique<Fragment>(context);
}

} // namespace spvrt::harness
