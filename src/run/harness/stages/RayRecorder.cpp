#include "run/harness/stages/RayRecorder.h"

#include "run/harness/Scenes.h"

namespace spvrt::harness {
namespace {

using Storage = spv::StorageClass;

class Recorder {
public:
  Recorder(const AnalyzedShader &shader, const RayLogs &logs)
      : shader(shader), module(shader.module), logs(logs), editor(shader) {}

  Words run() {
    for (const auto &[function, body] : shader.functions)
      for (const Instruction &instruction : body) {
        editor.cursor = editor.positionOf(instruction);
        visit(instruction.opcode(), editor.cursor->operands);
      }
    editor.beginMain();
    // They are recorded whole, whatever the shader has written.
    for (const auto &[variable, use] : shader.uses)
      if (Storage storage = module.storage(variable);
          storage == Storage::RayPayloadKHR || storage == Storage::CallableDataKHR ||
          (storage == Storage::HitAttributeKHR && shader.model == Model::IntersectionKHR))
        PayloadCopier(editor, {&module, variable}).setToSentinel();
    editor.callShader();
    return editor.finish();
  }

private:
  void visit(Op op, Words &operands) {
    if (op == Op::OpTraceRayKHR) {
      trace(operands);
    } else if (op == Op::OpExecuteCallableKHR) {
      const Callee &callee = logs.calls.at(Payload{&module, operands[1]}.signature());
      record(callee.log, RayLogs::callArguments(), {editor.asWord(operands[0])}, operands[1]);
      operands[0] = editor.constant(callee.index);
    } else if (op == Op::OpReportIntersectionKHR) {
      report(operands);
    } else if (op == Op::OpIgnoreIntersectionKHR || op == Op::OpTerminateRayKHR) {
      editor.storeWord(bufferOf(logs.endings),
                       editor.scale(editor.gridIndex(), logs.endings.words, editor.constant(0)),
                       op == Op::OpTerminateRayKHR, editor.constant(1));
    }
  }

  Id lowBits(Id integer, uint32_t mask) {
    return editor.apply(Op::OpBitwiseAnd, editor.asWord(integer), editor.constant(mask));
  }

  Id bitsOf(Id number) { return editor.toWords(plan::kFloat32, number)[0]; }

  void trace(Words &operands) {
    enum Operand : uint8_t {
      Flags = 1,
      Mask,
      Offset,
      Stride,
      Miss,
      Origin,
      Least,
      Direction,
      Most,
      Data
    };
    // Only these bits of the operands have a meaning.
    Words arguments{editor.asWord(operands[Flags]), lowBits(operands[Mask], 0xFF),
                    lowBits(operands[Offset], 0xF), lowBits(operands[Stride], 0xF),
                    lowBits(operands[Miss], 0xFFFF)};
    for (Operand vector : {Origin, Direction}) {
      for (uint32_t axis = 0; axis < 3; ++axis)
        arguments.push_back(bitsOf(editor.compute(
            Op::OpCompositeExtract, editor.type(plan::kFloat32), {operands[vector], axis})));
      arguments.push_back(bitsOf(operands[vector + 1]));
    }
    const Callee &callee = logs.traces.at(Payload{&module, operands[Data]}.signature());
    record(callee.log, RayLogs::traceArguments(), arguments, operands[Data]);
    confineRay(shader, editor, operands[Flags], std::span(operands).subspan<Origin, 4>());
    operands[Offset] = editor.constant(callee.hitOffset);
    operands[Stride] = editor.constant(0);
    operands[Miss] = editor.constant(callee.index);
  }

  void report(Words &operands) {
    Id bits = bitsOf(operands[0]);
    record(logs.reports, RayLogs::reportArguments(), {bits, editor.asWord(operands[1])},
           shader.variableIn(Storage::HitAttributeKHR));
    // Vulkan leaves a NaN and a kind above 127 undefined. A negative t is always rejected.
    Id isNumber =
        editor.test(Op::OpULessThanEqual, lowBits(bits, 0x7FFFFFFF), editor.constant(0x7F800000));
    operands[0] = editor.fromWords(
        plan::kFloat32,
        editor.select(isNumber, bits, editor.constant(plan::kFloat32.fromNumber(-1))), 0);
    operands[1] = lowBits(operands[1], 0x7F);
  }

  Id bufferOf(Records records) {
    Id &buffer = buffers[records.binding];
    return buffer = buffer ? buffer : editor.wordBuffer(records.binding, false);
  }

  /// `payload` may be 0.
  void record(const EventLog &log, const plan::Field &layout, const Words &arguments, Id payload) {
    Id &writer = writers[{log.records.binding, payload}];
    if (!writer)
      writer = editor.function(Words(arguments.size(), editor.uintType()), [&](const Words &given) {
        writeEvent(log, layout, given, payload);
      });
    editor.call(writer, arguments);
  }

  void writeEvent(const EventLog &log, const plan::Field &layout, const Words &arguments,
                  Id payload) {
    Id buffer = bufferOf(log.records), one = editor.constant(1),
       last = editor.constant(log.capacity - 1);
    Id start = editor.scale(editor.gridIndex(), log.records.words, editor.constant(0));
    Id number = editor.atomic(Op::OpAtomicIAdd, editor.wordPointer(buffer, start), one);
    Id isFull = editor.test(Op::OpUGreaterThan, number, last);
    start =
        editor.scale(editor.select(isFull, last, number), log.eventWords(), editor.add(start, one));
    auto put = [&](Id place, Id bits, bool isFloat) {
      Scalar scalar = isFloat ? plan::kFloat32 : plan::kUint32;
      Id sum = editor.compute(isFloat ? Op::OpFAdd : Op::OpIAdd, editor.type(scalar),
                              {editor.fromWords(scalar, editor.loadWord(buffer, place), 0),
                               editor.fromWords(scalar, bits, 0)});
      editor.storeWord(buffer, place, 0,
                       editor.select(isFull, editor.toWords(scalar, sum)[0], bits));
    };
    for (uint32_t at = 0; at < arguments.size(); ++at)
      put(editor.add(start, editor.constant(at)), arguments[at],
          layout.members[at].scalar.isFloat());
    if (payload)
      PayloadCopier(editor, {&module, payload})
          .forEachWord(editor.add(start, editor.constant(arguments.size())), put);
  }

  const AnalyzedShader &shader;
  const Module &module;
  const RayLogs &logs;
  EntryBuilder editor;
  /// By binding.
  std::map<uint32_t, Id> buffers;
  /// The functions that write an event, by the log's binding and the payload.
  std::map<std::pair<uint32_t, Id>, Id> writers;
};

} // namespace

plan::Field RayLogs::traceArguments() {
  using plan::kFloat32, plan::kUint32;
  return wordStruct("trace", {{"flags", kUint32, 1},
                              {"cullMask", kUint32, 1},
                              {"sbtOffset", kUint32, 1},
                              {"sbtStride", kUint32, 1},
                              {"missIndex", kUint32, 1},
                              {"origin", kFloat32, 3},
                              {"tMin", kFloat32, 1},
                              {"direction", kFloat32, 3},
                              {"tMax", kFloat32, 1}});
}

plan::Field RayLogs::callArguments() {
  return wordStruct("call", {{"sbtIndex", plan::kUint32, 1}});
}

plan::Field RayLogs::reportArguments() {
  return wordStruct("hit", {{"t", plan::kFloat32, 1}, {"kind", plan::kUint32, 1}});
}

Words recordRays(const AnalyzedShader &shader, const RayLogs &logs) {
  return Recorder(shader, logs).run();
}

} // namespace spvrt::harness
