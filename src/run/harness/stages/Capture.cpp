#include "run/harness/stages/Capture.h"

namespace spvrt::harness {

void Capturer::callShader(const std::function<void()> &beforeCall) {
  editor.beginMain();
  prologue();
  reset(false);
  if (beforeCall)
    beforeCall();
  editor.callShader();
}

Id Capturer::gridCoordinate(Id vector, uint32_t axis, double factor, double bias) {
  Id real = editor.type(plan::kFloat32);
  auto number = [&](double value) {
    return editor.compute(Op::OpBitcast, real, {editor.constant(plan::kFloat32.fromNumber(value))});
  };
  Id value = editor.compute(Op::OpCompositeExtract, real, {vector, axis});
  value = editor.compute(Op::OpFMul, real, {value, number(factor)});
  value = editor.compute(Op::OpFAdd, real, {value, number(bias)});
  return editor.compute(Op::OpConvertFToU, editor.uintType(), {value});
}

Id Capturer::pointerTo(const Varying &output, const Leaf &leaf) {
  using enum spv::Capability;
  if (leaf.word == record::kPointSize && shader.model != Model::Vertex)
    editor.capability(shader.model == Model::Geometry ? GeometryPointSize : TessellationPointSize);
  Words chain{output.variable};
  if (output.perVertex)
    chain.push_back(editor.builtin(spv::BuiltIn::InvocationId));
  for (uint32_t step : leaf.path)
    chain.push_back(editor.constant(step));
  if (chain.size() == 1)
    return output.variable;
  return editor.compute(Op::OpAccessChain, editor.pointerType(spv::StorageClass::Output, leaf.type),
                        chain);
}

void Capturer::reset(bool evenInitialized) {
  for (const Varying &output : outputs) {
    if (!evenInitialized && shader.module.initializer(output.variable))
      continue;
    for (const Leaf &leaf : output.leaves) {
      Id bits = editor.constant(sentinelAt(leaf.word));
      editor.emit(Op::OpStore,
                  {pointerTo(output, leaf), editor.fromWords(leaf.scalar, bits, bits)});
    }
  }
}

void Capturer::store(Id index, uint32_t place, Id value) {
  Id offset = editor.scale(index, frame.captureStride, editor.constant(place));
  editor.emit(Op::OpStore, {editor.wordPointer(buffer, offset), value});
}

void Capturer::capture(Id vertexRecord, Id patchRecord) {

  for (const Varying &output : outputs) {
    Id index = output.patch ? patchRecord : vertexRecord;
    for (const Leaf &leaf : output.leaves) {
      Id value = editor.compute(Op::OpLoad, leaf.type, {pointerTo(output, leaf)});
      auto [low, high] = editor.toWords(leaf.scalar, value);
      store(index, leaf.word, low);
      if (high)
        store(index, leaf.word + 1, high);
    }
  }
}

} // namespace spvrt::harness
