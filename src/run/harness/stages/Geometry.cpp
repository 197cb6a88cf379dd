#include "run/harness/stages/Graphics.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using Mode = spv::ExecutionMode;
using spv::BuiltIn;

class Geometry final : public Graphics {
public:
  explicit Geometry(const StageContext &context) : Graphics(context) {
    constexpr std::tuple<Mode, VkPrimitiveTopology, uint32_t> primitives[] = {
        {Mode::InputPoints, VK_PRIMITIVE_TOPOLOGY_POINT_LIST, 1},
        {Mode::InputLines, VK_PRIMITIVE_TOPOLOGY_LINE_LIST, 2},
        {Mode::Triangles, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, 3},
        {Mode::InputLinesAdjacency, VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY, 4},
        {Mode::InputTrianglesAdjacency, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY, 6}};
    for (auto [mode, topology, vertices] : primitives)
      if (original.mode(mode)) {
        draft.pipeline().graphics.topology = topology;
        frame.inputVertices = vertices;
      }
    for (const AnalyzedShader *version : versions) {
      frame.outputVertices =
          std::max(frame.outputVertices, version->modeOr(Mode::OutputVertices, 1));
      frame.invocations = std::max(frame.invocations, version->modeOr(Mode::Invocations, 1));
    }
    uint64_t records = frame.invocations * (uint64_t{frame.outputVertices} + 1);
    uint32_t count = countPrimitives(std::clamp<uint64_t>(2048 / records, 2, 16));
    invocations = uint64_t{count} * frame.invocations;
    addFeed(count * frame.inputVertices, VK_SHADER_STAGE_VERTEX_BIT);
    addCapture("vertex", count * records,
               {{"(stream)", record::kStream * 4, plan::kUint32},
                {"(follows the end of a primitive)", record::kCut * 4, plan::kUint32}});
    draft.requireLimit("maxGeometryOutputVertices", frame.outputVertices);
    draft.requireLimit("maxGeometryShaderInvocations", frame.invocations);
    draft.requireLimit("maxGeometryInputComponents", locationComponents(frame.feedStride));
    draft.requireLimit("maxGeometryOutputComponents", locationComponents(frame.captureStride));
    addDraw(count * frame.inputVertices);
  }

  /// Outputs are captured wherever a vertex is emitted.
  void observe(Capturer &capturer) const override {
    EntryBuilder &editor = capturer.editor;
    Id emitted = editor.counter(), isCut = editor.counter();
    for (const auto &[function, body] : capturer.shader.functions)
      for (const Instruction &instruction : body) {
        Op op = instruction.opcode();
        bool emits = op == Op::OpEmitVertex || op == Op::OpEmitStreamVertex;
        editor.cursor = editor.positionOf(instruction);
        if (emits)
          note(capturer, instruction, emitted, isCut);
        else if (op == Op::OpEndPrimitive || op == Op::OpEndStreamPrimitive)
          editor.emit(Op::OpStore, {isCut, editor.constant(1)});
        ++editor.cursor;
        if (emits)
          capturer.reset(true); // Emitting leaves all outputs undefined.
      }
    capturer.callShader();
  }

private:
  /// `emitted` counts the vertices that this invocation has emitted, and `isCut` says whether a
  /// primitive has ended since the last.
  void note(Capturer &capturer, const Instruction &instruction, Id emitted, Id isCut) const {
    EntryBuilder &editor = capturer.editor;
    const AnalyzedShader &shader = capturer.shader;
    Id count = editor.load(emitted);
    Id invocation = editor.scale(editor.builtin(BuiltIn::PrimitiveId), frame.invocations,
                                 editor.builtin(BuiltIn::InvocationId));
    Id index = editor.scale(invocation, frame.outputVertices + 1, count);
    uint32_t stream = 0;
    if (!instruction.operands.empty() && !shader.module.value(instruction.operand(0)).empty())
      stream = static_cast<uint32_t>(shader.module.value(instruction.operand(0))[0]);
    capturer.store(index, record::kStream, editor.constant(stream));
    // The end of a primitive matters only between two vertices of a strip.
    Id zero = editor.constant(0);
    if (!shader.mode(Mode::OutputPoints))
      capturer.store(
          index, record::kCut,
          editor.select(editor.test(Op::OpIEqual, count, zero), zero, editor.load(isCut)));
    editor.emit(Op::OpStore, {isCut, zero});
    capturer.capture(index);
    // Vertices beyond the declared number share one spare record.
    Id hasRoom = editor.compute(Op::OpULessThan, editor.boolType(),
                                {count, editor.constant(frame.outputVertices)});
    Id next = editor.add(count, editor.constant(1));
    editor.emit(Op::OpStore,
                {emitted, editor.compute(Op::OpSelect, editor.uintType(), {hasRoom, next, count})});
  }
};

} // namespace

std::unique_ptr<Stage> makeGeometry(const StageContext &context) {
  return std::make_unique<Geometry>(context);
}

} // namespace spvrt::harness
