#include "run/instrument/Instrument.h"

#include "run/instrument/Accesses.h"
#include "run/instrument/Rewrites.h"

namespace spvrt::instrument {

Rewritten rewrite(const Shader &shader, plan::Form form, bool isSingle, const Setting &setting) {
  uint32_t groupSize = 1;
  if (shader.model == Model::GLCompute && !isSingle)
    for (uint32_t size : shader.workgroupSize())
      groupSize *= size;
  EntryBuilder editor(shader);
  Rewritten result;
  if (isSingle)
    editor.shrinkWorkgroup();
  result.hasFloats = form.isPinned && pinFloats(shader, editor);

  std::optional<Report> report;
  std::optional<Shadow> shadow;
  if (form.budget != 0) {
    report.emplace(editor, setting.reportBinding);
    shadow.emplace(*report, setting.shadowBinding, groupSize);
    guardAccesses(shader, setting, *report, *shadow, result.layout);
    guardOperations(shader, *report);
  }
  result.hasUnwritten = startVariables(shader, editor, form.startsOtherwise);
  if (report) {
    guardLoops(shader, *report, setting.firstBlockWord());
    for (const auto &[function, body] : shader.functions)
      for (const Instruction &instruction : body)
        if (Op op = instruction.opcode(); op == Op::OpKill || op == Op::OpTerminateInvocation ||
                                          op == Op::OpDemoteToHelperInvocation) {
          editor.cursor = editor.positionOf(instruction);
          report->flush();
        }
  }

  editor.beginMain();
  if (shader.model == Model::GLCompute)
    result.hasSharedMemory = startSharedMemory(shader, editor, form.startsOtherwise, groupSize);
  if (report)
    report->begin();
  if (!result.layout.recordBytes.empty())
    shadow->begin(shader.model);
  editor.callShader();
  if (report) {
    report->flush();
    result.layout.faults = std::move(report->faults);
  }
  result.words = editor.finish();
  result.isChanged =
      isSingle || report || result.hasFloats || result.hasUnwritten || result.hasSharedMemory;
  return result;
}

} // namespace spvrt::instrument
