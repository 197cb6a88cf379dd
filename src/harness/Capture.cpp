#include "harness/Editor.h"
#include "harness/Stages.h"

namespace spvrt::harness {
namespace {

using spv::BuiltIn;

class Capturer {
public:
  Capturer(const Shader &shader, const Frame &frame)
      : shader(shader), frame(frame), editor(shader), outputs(outputsOf(shader)),
        buffer(frame.capture ? editor.wordBuffer(frame.captureBinding, false) : 0),
        emitted(shader.model == Model::Geometry ? editor.counter() : 0) {}

  Words run() {
    copyFunctions();
    editor.beginMain();
    reset(false);
    barrier();
    editor.callShader();
    barrier();
    if (frame.capture && shader.model != Model::Geometry)
      capture(recordIndex());
    return editor.finish();
  }

private:
  void copyFunctions() {
    bool inCode = false, reachable = false;
    for (const Instruction &instruction : shader.index.module().instructions()) {
      Op op = instruction.opcode();
      if (op == Op::OpFunction) {
        inCode = true;
        reachable = shader.functions.contains(instruction.result);
      }
      bool emits = reachable && (op == Op::OpEmitVertex || op == Op::OpEmitStreamVertex);
      bool cuts = reachable && (op == Op::OpEndPrimitive || op == Op::OpEndStreamPrimitive);
      if (emits || cuts)
        noteGeometry(instruction, emits);
      if (inCode)
        editor.copy(instruction);
      if (emits)
        reset(true); // Emitting leaves all outputs undefined.
    }
  }

  void noteGeometry(const Instruction &instruction, bool emits) {
    Id count = editor.load(emitted);
    Id invocation = editor.scale(editor.builtin(BuiltIn::PrimitiveId), frame.invocations,
                                 editor.builtin(BuiltIn::InvocationId));
    Id index = editor.scale(invocation, frame.outputVertices + 1, count);
    uint32_t stream = 0;
    if (!instruction.operands.empty() && !shader.index.value(instruction.operand(0)).empty())
      stream = static_cast<uint32_t>(shader.index.value(instruction.operand(0))[0]);
    store(index, emits ? record::kStream : record::kCut, editor.constant(stream));
    if (!emits)
      return;
    capture(index);
    // Vertices beyond the declared number share one spare record.
    Id hasRoom = editor.compute(Op::OpULessThan, editor.type(Op::OpTypeBool),
                                {count, editor.constant(frame.outputVertices)});
    Id next = editor.add(count, editor.constant(1));
    editor.emit(Op::OpStore,
                {emitted, editor.compute(Op::OpSelect, editor.uintType(), {hasRoom, next, count})});
  }

  void barrier() {
    if (shader.model != Model::TessellationControl)
      return;
    using enum spv::MemorySemanticsMask;
    bool explicitMemory = editor.usesVulkanMemoryModel();
    editor.emit(
        Op::OpControlBarrier,
        {editor.constant(word(spv::Scope::Workgroup)),
         editor.constant(word(explicitMemory ? spv::Scope::Workgroup : spv::Scope::Invocation)),
         editor.constant(explicitMemory ? word(AcquireRelease) | word(OutputMemory) : 0)});
  }

  /// One coordinate of a built-in vector of floats, as `floor(value * factor + bias)`.
  Id gridCoordinate(Id vector, uint32_t axis, double factor, double bias) {
    Id real = editor.type(plan::kFloat32);
    auto number = [&](double value) {
      return editor.compute(Op::OpBitcast, real,
                            {editor.constant(plan::kFloat32.fromNumber(value))});
    };
    Id value = editor.compute(Op::OpCompositeExtract, real, {vector, axis});
    value = editor.compute(Op::OpFMul, real, {value, number(factor)});
    value = editor.compute(Op::OpFAdd, real, {value, number(bias)});
    return editor.compute(Op::OpConvertFToU, editor.uintType(), {value});
  }

  Id recordIndex() {
    if (shader.model == Model::Vertex)
      return editor.scale(editor.builtin(BuiltIn::InstanceIndex), frame.width,
                          editor.builtin(BuiltIn::VertexIndex));
    if (shader.model == Model::TessellationControl)
      return patchRecord(editor.builtin(BuiltIn::InvocationId));
    if (shader.model == Model::TessellationEvaluation) {
      Id place = editor.builtin(BuiltIn::TessCoord, plan::kFloat32, 3);
      Id index = editor.builtin(BuiltIn::PrimitiveId);
      for (uint32_t axis : {1, 0})
        index = editor.scale(index, kTessellationGrid,
                             gridCoordinate(place, axis, kTessellationGrid - 1, 0.45));
      return index;
    }
    Id place = editor.builtin(BuiltIn::FragCoord, plan::kFloat32, 4);
    Id row = gridCoordinate(place, 1, 1, 0);
    Id pixel = editor.scale(row, frame.width, gridCoordinate(place, 0, 1, 0));
    if (frame.samples == 1)
      return pixel;
    editor.capability(spv::Capability::SampleRateShading);
    return editor.scale(pixel, frame.samples, editor.builtin(BuiltIn::SampleId));
  }

  /// A patch has a record for each vertex, and then one of its own.
  Id patchRecord(Id vertex) {
    return editor.scale(editor.builtin(BuiltIn::PrimitiveId), frame.outputVertices + 1, vertex);
  }

  Id pointerTo(const Varying &output, const Leaf &leaf) {
    using enum spv::Capability;
    if (leaf.word == record::kPointSize && shader.model != Model::Vertex)
      editor.capability(shader.model == Model::Geometry ? GeometryPointSize
                                                        : TessellationPointSize);
    Editor::Operands chain{output.variable};
    if (output.perVertex)
      chain.push_back(editor.builtin(BuiltIn::InvocationId));
    for (uint32_t step : leaf.path)
      chain.push_back(editor.constant(step));
    if (chain.size() == 1)
      return output.variable;
    return editor.compute(Op::OpAccessChain,
                          editor.pointerType(spv::StorageClass::Output, leaf.type), chain);
  }

  void reset(bool evenInitialized) {
    for (const Varying &output : outputs) {
      if (!evenInitialized && shader.index[output.variable].operands.size() > 1)
        continue;
      for (const Leaf &leaf : output.leaves) {
        Id bits = editor.constant(sentinelAt(leaf.word));
        editor.emit(Op::OpStore,
                    {pointerTo(output, leaf), editor.fromWords(leaf.scalar, bits, bits)});
      }
    }
  }

  void store(Id index, uint32_t place, Id value) {
    Id offset = editor.scale(index, frame.captureStride, editor.constant(place));
    editor.emit(Op::OpStore, {editor.wordPointer(buffer, offset), value});
  }

  void capture(Id vertexIndex) {
    Id word = editor.uintType();
    for (const Varying &output : outputs) {
      Id index = output.patch ? patchRecord(editor.constant(frame.outputVertices)) : vertexIndex;
      for (const Leaf &leaf : output.leaves) {
        Id value = editor.compute(Op::OpLoad, leaf.type, {pointerTo(output, leaf)});
        if (leaf.scalar.bits == 64) {
          Id pair = editor.compute(Op::OpBitcast, editor.type(plan::kUint32, 2), {value});
          store(index, leaf.word + 1, editor.compute(Op::OpCompositeExtract, word, {pair, 1}));
          value = editor.compute(Op::OpCompositeExtract, word, {pair, 0});
        } else if (leaf.scalar.bits == 16 && !leaf.scalar.isFloat()) {
          value = editor.compute(Op::OpUConvert, word, {value});
          value = editor.add(value, editor.constant(kSentinel & 0xFFFF0000));
        } else if (leaf.scalar != plan::kUint32) {
          if (leaf.scalar.bits == 16)
            value = editor.compute(Op::OpFConvert, editor.type(plan::kFloat32), {value});
          value = editor.compute(Op::OpBitcast, word, {value});
        }
        store(index, leaf.word, value);
      }
    }
  }

  const Shader &shader;
  const Frame &frame;
  Editor editor;
  std::vector<Varying> outputs;
  Id buffer;
  /// Counts the vertices that this invocation of a geometry shader has emitted.
  Id emitted;
};

} // namespace

Words withCapture(const Shader &shader, const Frame &frame) {
  return Capturer(shader, frame).run();
}

} // namespace spvrt::harness
