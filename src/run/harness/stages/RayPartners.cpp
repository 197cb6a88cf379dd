#include "run/harness/stages/RayPartners.h"

namespace spvrt::harness {

using spv::BuiltIn;
using Storage = spv::StorageClass;

namespace {

Id recordOf(EntryBuilder &editor, Records records) {
  return editor.scale(editor.gridIndex(), records.words, editor.constant(0));
}

void traceFirstRay(EntryBuilder &editor, const Launching &launching, Id payload) {
  Id type = editor.type(Op::OpTypeAccelerationStructureKHR);
  Id scene = editor.variable(Storage::UniformConstant, type);
  editor.decorate(scene, spv::Decoration::DescriptorSet, {0});
  editor.decorate(scene, spv::Decoration::Binding, {launching.sceneBinding});
  Id buffer = editor.wordBuffer(launching.rays.binding, true),
     first = recordOf(editor, launching.rays);
  uint32_t place = 0;
  auto next = [&] { return editor.loadWord(buffer, first, place++); };
  auto number = [&] { return editor.fromWords(plan::kFloat32, next(), 0); };
  auto vector = [&] {
    return editor.compute(Op::OpCompositeConstruct, editor.type(plan::kFloat32, 3),
                          {number(), number(), number()});
  };
  Id zero = editor.constant(0);
  editor.emit(Op::OpTraceRayKHR, {editor.compute(Op::OpLoad, type, {scene}), next(), next(), zero,
                                  zero, zero, vector(), number(), vector(), number(), payload});
}

} // namespace

Words makeLauncher(const Launching &launching, Payload payload, bool isCall) {
  EntryBuilder editor(Model::RayGenerationKHR);
  Storage storage = isCall ? Storage::CallableDataKHR : Storage::RayPayloadKHR;
  editor.beginMain();
  auto launch = [&](Id variable) {
    if (isCall)
      editor.emit(Op::OpExecuteCallableKHR, {editor.constant(0), variable});
    else
      traceFirstRay(editor, launching, variable);
  };
  if (!payload) {
    launch(editor.variable(storage, editor.uintType()));
    return editor.finish();
  }
  PayloadCopier copier(editor, payload, storage);
  Id buffer = editor.wordBuffer(launching.payloads.binding, false),
     first = recordOf(editor, launching.payloads);
  copier.readFrom(buffer, first);
  launch(copier.variable);
  copier.writeTo(buffer, first);
  return editor.finish();
}

Words makeAnswerer(Model model, const Answering &answering, Payload payload) {
  EntryBuilder editor(model);
  editor.beginMain();
  Id ray = editor.gridIndex(), counts = editor.wordBuffer(answering.counts.binding, false);
  Id choice = editor.scale(
      editor.atomic(Op::OpAtomicIAdd, editor.wordPointer(counts, ray), editor.constant(1)), 7, ray);
  choice = editor.scale(choice, 5, editor.constant(word(model)));
  if (model == Model::ClosestHitKHR)
    for (BuiltIn which : {BuiltIn::InstanceId, BuiltIn::InstanceCustomIndexKHR,
                          BuiltIn::RayGeometryIndexKHR, BuiltIn::PrimitiveId, BuiltIn::HitKindKHR})
      choice = editor.scale(choice, 11, editor.builtin(which));
  choice = editor.apply(Op::OpUMod, choice, editor.constant(kAnswers));
  PayloadCopier(editor, payload,
                model == Model::CallableKHR ? Storage::IncomingCallableDataKHR
                                            : Storage::IncomingRayPayloadKHR)
      .readFrom(editor.wordBuffer(answering.answers.binding, true),
                editor.scale(choice, answering.answers.words, editor.constant(0)), true);
  return editor.finish();
}

Words makeIntersection(Payload attributes, Records feed) {
  EntryBuilder editor(Model::IntersectionKHR);
  editor.beginMain();
  if (attributes)
    PayloadCopier(editor, attributes, Storage::HitAttributeKHR)
        .readFrom(editor.wordBuffer(feed.binding, true), recordOf(editor, feed));
  Id real = editor.type(plan::kFloat32);
  auto depthOf = [&](BuiltIn which) {
    return editor.compute(Op::OpCompositeExtract, real,
                          {editor.builtin(which, plan::kFloat32, 3), 2});
  };
  Id start = editor.compute(Op::OpFNegate, real, {depthOf(BuiltIn::ObjectRayOriginKHR)});
  Id distance = editor.compute(Op::OpFDiv, real, {start, depthOf(BuiltIn::ObjectRayDirectionKHR)});
  Id kind = editor.builtin(BuiltIn::PrimitiveId);
  editor.when(
      editor.test(Op::OpFOrdGreaterThan, distance, editor.declare(Op::OpConstant, real, {0})),
      [&] { editor.test(Op::OpReportIntersectionKHR, distance, kind); });
  return editor.finish();
}

} // namespace spvrt::harness
