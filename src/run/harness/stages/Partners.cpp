#include "run/harness/stages/Partners.h"

#include "run/harness/EntryBuilder.h"
#include "run/plan/Format.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using spv::BuiltIn;
using spv::Capability;
using spv::Decoration;
using Mode = spv::ExecutionMode;
using Storage = spv::StorageClass;

/// Gives a generated tessellation stage the modes that `other` leaves open.
void completeModes(EntryBuilder &editor, const AnalyzedShader &other, uint32_t vertices) {
  auto supply = [&](std::initializer_list<Mode> choices, const Words &operands = {}) {
    if (std::none_of(choices.begin(), choices.end(), [&](Mode mode) { return other.mode(mode); }))
      editor.mode(*choices.begin(), operands);
  };
  supply({Mode::Triangles, Mode::Quads, Mode::Isolines});
  supply({Mode::SpacingEqual, Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd});
  supply({Mode::VertexOrderCw, Mode::VertexOrderCcw});
  if (other.model == Model::TessellationEvaluation || !other.mode(Mode::OutputVertices))
    editor.mode(Mode::OutputVertices, {vertices});
}

/// Declares an output for each input of a shader, and copies a record into them.
class Feeder {
public:
  Feeder(const AnalyzedShader &shader, const Frame &frame)
      : shader(shader), module(shader.module), frame(frame),
        isControl(shader.model == Model::TessellationEvaluation),
        editor(isControl ? Model::TessellationControl : Model::Vertex),
        buffer(editor.wordBuffer(frame.feedBinding, true)) {}

  Words run() {
    editor.beginMain();
    Id vertex = editor.builtin(isControl ? BuiltIn::InvocationId : BuiltIn::VertexIndex);
    Id vertexRecord = vertex, patchRecord = 0;
    if (isControl) {
      completeModes(editor, shader, frame.inputVertices);
      Id patch = editor.builtin(BuiltIn::PrimitiveId);
      uint32_t records = frame.inputVertices + 1;
      vertexRecord = editor.scale(patch, records, vertex);
      patchRecord = editor.scale(patch, records, editor.constant(frame.inputVertices));
      feedBuiltin(BuiltIn::TessLevelOuter, 4, patchRecord, record::kOuterLevels);
      feedBuiltin(BuiltIn::TessLevelInner, 2, patchRecord, record::kInnerLevels);
    }
    if (shader.model == Model::Fragment)
      feedBuiltin(BuiltIn::Position, 4, vertexRecord, record::kPosition);

    for (const Varying &input : inputsOf(shader)) {
      bool arrayed = isControl && !input.patch;
      Id type = editor.mirror(module, input.type);
      if (arrayed)
        type = editor.type(Op::OpTypeArray, {type, editor.constant(frame.inputVertices)});
      Id output = editor.variable(Storage::Output, type);
      editor.mirrorDecorations(module, input.variable, output);
      for (const Leaf &leaf : input.leaves)
        feed(output, arrayed ? vertex : 0, leaf, input.patch ? patchRecord : vertexRecord);
    }
    // These allow further members in the block of built-ins, which the feeder declares alike.
    for (auto [capability, extension] :
         {std::pair(Capability::PerViewAttributesNV, "SPV_NVX_multiview_per_view_attributes"),
          std::pair(Capability::ShaderStereoViewNV, "SPV_NV_stereo_view_rendering"),
          std::pair(Capability::ShaderViewportMaskNV, "SPV_NV_viewport_array2")})
      if (module.hasCapability(capability)) {
        editor.capability(capability);
        editor.extension(extension);
      }
    for (Capability capability : {Capability::ClipDistance, Capability::CullDistance})
      if (module.hasCapability(capability))
        editor.capability(capability);
    if (isControl && module.hasCapability(Capability::TessellationPointSize))
      editor.capability(Capability::TessellationPointSize);
    if (hasNarrowTypes) {
      editor.capability(Capability::StorageInputOutput16);
      editor.extension("SPV_KHR_16bit_storage");
    }
    return editor.finish();
  }

private:
  void feed(Id output, Id vertex, const Leaf &leaf, Id recordIndex) {
    auto read = [&](uint32_t place) {
      return editor.load(editor.wordPointer(
          buffer, editor.scale(recordIndex, frame.feedStride, editor.constant(place))));
    };
    hasNarrowTypes |= leaf.scalar.bits == 16;
    Words chain{output};
    if (vertex)
      chain.push_back(vertex);
    for (uint32_t step : leaf.path)
      chain.push_back(editor.constant(step));
    Id pointer = editor.pointerType(Storage::Output, editor.type(leaf.scalar));
    if (chain.size() > 1)
      output = editor.compute(Op::OpAccessChain, pointer, chain);
    Id low = read(leaf.word), high = leaf.scalar.bits == 64 ? read(leaf.word + 1) : 0;
    editor.emit(Op::OpStore, {output, editor.fromWords(leaf.scalar, low, high)});
  }

  void feedBuiltin(BuiltIn which, uint32_t count, Id recordIndex, uint32_t place) {
    Id type = editor.type(plan::kFloat32, which == BuiltIn::Position ? count : 1);
    if (which != BuiltIn::Position)
      type = editor.type(Op::OpTypeArray, {type, editor.constant(count)});
    Id output = editor.variable(Storage::Output, type);
    editor.decorate(output, Decoration::BuiltIn, {word(which)});
    if (which != BuiltIn::Position)
      editor.decorate(output, Decoration::Patch);
    for (uint32_t part = 0; part < count; ++part)
      feed(output, 0, {.path = {part}, .scalar = plan::kFloat32, .word = place + part},
           recordIndex);
  }

  const AnalyzedShader &shader;
  const Module &module;
  const Frame &frame;
  bool isControl;
  bool hasNarrowTypes = false;
  EntryBuilder editor;
  Id buffer;
};

} // namespace

Words makeFeeder(const AnalyzedShader &shader, const Frame &frame) {
  return Feeder(shader, frame).run();
}

Words makeIdleStage(const AnalyzedShader &shader, const Frame &frame) {
  bool evaluates = shader.model == Model::TessellationControl;
  EntryBuilder editor(evaluates ? Model::TessellationEvaluation : Model::Vertex);
  if (evaluates)
    completeModes(editor, shader, frame.outputVertices);
  editor.beginMain();
  return editor.finish();
}

Words makeSampleCopier(const plan::Resource &image, Scalar scalar, bool toImage) {
  bool arrayed = image.shape.view == VK_IMAGE_VIEW_TYPE_2D_ARRAY;
  EntryBuilder editor(Model::GLCompute);
  editor.capability(Capability::StorageImageMultisample);
  editor.capability(Capability::StorageImageExtendedFormats);
  if (arrayed)
    editor.capability(Capability::ImageMSArray);
  editor.mode(Mode::LocalSize, {1, 1, 1});
  uint32_t format =
      binary::operandKind("ImageFormat").find(plan::findFormat(image.format)->spirvName)->value;
  Id imageType = editor.type(
      Op::OpTypeImage, {editor.type(scalar), word(spv::Dim::Dim2D), 0, arrayed, 1, 2, format});
  Id variable = editor.variable(Storage::UniformConstant, imageType);
  editor.decorate(variable, Decoration::DescriptorSet, {0});
  editor.decorate(variable, Decoration::Binding, {0});
  Id buffer = editor.wordBuffer(1, toImage);

  editor.beginMain();
  Id integer = editor.uintType();
  Id group = editor.builtin(BuiltIn::WorkgroupId, plan::kUint32, 3);
  Words place;
  for (uint32_t axis = 0; axis < 3; ++axis)
    place.push_back(editor.compute(Op::OpCompositeExtract, integer, {group, axis}));
  Id texel = editor.scale(editor.scale(place[2], image.shape.height, place[1]), image.shape.width,
                          place[0]);
  Id samples = editor.constant(image.shape.samples);
  Id sample = editor.compute(Op::OpUMod, integer, {place[2], samples});
  place[2] = editor.compute(Op::OpUDiv, integer, {place[2], samples});
  place.resize(arrayed ? 3 : 2);
  Id coordinate =
      editor.compute(Op::OpCompositeConstruct, editor.type(plan::kUint32, place.size()), place);
  Id handle = editor.compute(Op::OpLoad, imageType, {variable});
  uint32_t withSample = word(spv::ImageOperandsMask::Sample);

  Id value = toImage ? 0
                     : editor.compute(Op::OpImageRead, editor.type(scalar, 4),
                                      {handle, coordinate, withSample, sample});
  Words parts;
  for (uint32_t part = 0; part < 4; ++part) {
    Id pointer = editor.wordPointer(buffer, editor.scale(texel, 4, editor.constant(part)));
    if (toImage) {
      parts.push_back(editor.fromWords(scalar, editor.load(pointer), 0));
      continue;
    }
    Id component = editor.compute(Op::OpCompositeExtract, editor.type(scalar), {value, part});
    editor.emit(Op::OpStore, {pointer, editor.compute(Op::OpBitcast, integer, {component})});
  }
  if (toImage)
    editor.emit(Op::OpImageWrite,
                {handle, coordinate,
                 editor.compute(Op::OpCompositeConstruct, editor.type(scalar, 4), parts),
                 withSample, sample});
  return editor.finish();
}

} // namespace spvrt::harness
