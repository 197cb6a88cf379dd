#include "run/instrument/Instrument.h"

#include "run/instrument/Accesses.h"
#include "run/instrument/Coverage.h"
#include "run/instrument/Matrices.h"
#include "run/instrument/Rewrites.h"
#include "run/instrument/Watcher.h"

#include <algorithm>

namespace spvrt::instrument {
namespace {

bool canDeferDemotion(const AnalyzedShader &shader) {
  return !shader.writesMemory && !shader.has(Op::OpIsHelperInvocationEXT) &&
         !shader.builtinInput(spv::BuiltIn::HelperInvocation);
}

/// An invocation reports before it may end or become a helper. Where that changes no result, it
/// becomes a helper only at its end instead, and so can report all that it did. Returns the private
/// word that then says whether it is to become one, or 0.
Id reportBeforeDiscards(const AnalyzedShader &shader, Report &report) {
  EntryBuilder &editor = report.editor;
  bool canWait = canDeferDemotion(shader);
  Id isDemoted = 0;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      editor.cursor = editor.positionOf(instruction);
      if (op == Op::OpDemoteToHelperInvocation && canWait) {
        isDemoted = isDemoted ? isDemoted : editor.counter();
        *editor.cursor = {.opcode = Op::OpStore, .operands = {isDemoted, editor.constant(1)}};
      } else if (op == Op::OpKill || op == Op::OpTerminateInvocation ||
                 op == Op::OpDemoteToHelperInvocation || op == Op::OpEmitMeshTasksEXT ||
                 op == Op::OpIgnoreIntersectionKHR || op == Op::OpTerminateRayKHR ||
                 op == Op::OpReportIntersectionKHR) {
        report.flush();
      }
    }
  return isDemoted;
}

/// Counts the invocations that have a part in the order.
void countContenders(const OrderedOutputs &ordered, Report &report) {
  EntryBuilder &editor = report.editor;
  Id count = ordered.causes.empty() ? 0 : report.merged(Op::OpAtomicIAdd, slot::kContenders);
  for (const Instruction *cause : ordered.causes) {
    editor.cursor = editor.positionOf(*cause);
    // The clock is in conflict with even a single invocation.
    report.raise(count, editor.constant(cause->opcode() == Op::OpReadClockKHR ? 2 : 1));
  }
}

/// An invocation that leaves at a bounds check has no part in the result.
void countActive(const AnalyzedShader &shader, Report &report) {
  const Module &module = shader.module;
  auto isOwn = [&](Id pointer) {
    using enum spv::StorageClass;
    const Instruction &type = module[module[pointer].type];
    return type.opcode() == Op::OpTypePointer &&
           (type.operand(0) == word(Function) || type.operand(0) == word(Private));
  };
  auto readsElement = [&](const Instruction &chain) {
    return chain.has(Trait::PlainAccessChain) && !isOwn(chain.result) &&
           std::ranges::any_of(chain.operands.subspan(1), [&](const binary::Operand &operand) {
             return module.value(chain.words[operand.offset]).empty();
           });
  };
  EntryBuilder &editor = report.editor;
  Id isActive = report.merged(Op::OpAtomicIAdd, slot::kActive);
  bool isCounted = false;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      std::optional<size_t> written = instruction.writtenOperand();
      isCounted &= instruction.opcode() != Op::OpLabel;
      if (isCounted ||
          !(written ? !isOwn(instruction.operand(*written)) : readsElement(instruction)))
        continue;
      editor.cursor = editor.positionOf(instruction);
      editor.emit(Op::OpStore, {isActive, editor.constant(1)});
      isCounted = true;
    }
}

/// Whether each launch runs every block. A ray need not reach the shaders that it may call.
bool runsWhole(const AnalyzedShader &shader) {
  auto isStraight = [](const Instruction &each) {
    return each.spec->role != binary::Role::Terminator || each.opcode() == Op::OpReturn ||
           each.opcode() == Op::OpReturnValue;
  };
  return !shader.isRayStage() && std::ranges::all_of(shader.functions, [&](const auto &function) {
    return std::ranges::all_of(function.second, isStraight) &&
           std::ranges::count(function.second, Op::OpLabel, &Instruction::opcode) == 1;
  });
}

} // namespace

Rewritten rewrite(const AnalyzedShader &shader, const Variant &variant, const Setting &setting) {
  uint32_t groupSize = 1;
  bool isSingle = variant.isSingle && shader.hasWorkgroups();
  if (shader.hasWorkgroups() && !isSingle)
    for (uint32_t size : shader.workgroupSize())
      groupSize *= size;
  EntryBuilder editor(shader);
  Rewritten result;
  if (isSingle)
    editor.shrinkWorkgroup();
  result.hasFloats = variant.isPinned && pinFloats(shader, editor);

  std::optional<Report> report;
  std::optional<Shadow> shadow;
  Id wholeQuad = 0;
  if (variant.isInstrumented) {
    report.emplace(editor, setting.reportBinding, shader.has(Op::OpLoopMerge));
    Shadow::Mode mode = variant.isWatching      ? Shadow::Mode::Watching
                        : variant.findsAllRaces ? Shadow::Mode::Exact
                                                : Shadow::Mode::Quick;
    shadow.emplace(*report, setting.shadowBinding, mode);
    result.layout.recordWords = Shadow::recordWords(mode);
    guardAccesses(shader, setting, variant, *report, *shadow, result.layout);
    guardMatrices(shader, setting, *report);
    if (setting.findsUndefined)
      wholeQuad =
          guardOperations(shader, *report,
                          {setting.findsPoison,
                           canDeferDemotion(shader) || !shader.has(Op::OpDemoteToHelperInvocation),
                           variant.replacesUndefined, setting.samples});
    if (variant.addsNoise)
      addNoise(shader, *report);
  }
  result.hasUnwritten = startVariables(shader, editor, variant.start);
  if (report && variant.isWatching)
    tagOutputs(shader, *report);
  // The invocations of a task shader end together.
  bool hasBarriers = shader.has(Op::OpControlBarrier) || shader.model == Model::TaskEXT;
  Id isDemoted = 0;
  if (report) {
    if (setting.rays)
      result.layout.countsCalls = guardCalls(shader, *setting.rays, *report, *shadow);
    result.layout.ordered = findOrderedOutputs(shader);
    countContenders(result.layout.ordered, *report);
    if (setting.marksDecisions)
      countActive(shader, *report);
    result.layout.hasKnownReport =
        report->isEmpty() && runsWhole(shader) && result.layout.recordBytes.empty() &&
        result.layout.hidesSomeRaces.empty() && setting.hidesRaces.empty() && !variant.isWatching &&
        !variant.marksAccesses && !variant.addsNoise;
    CoveragePoints points(shader);
    markCoverage(shader, points, *report, setting.firstCoverageWord(), setting.marksDecisions);
    result.layout.blocks = points.labels.size();
    result.layout.decisions = setting.marksDecisions ? points.decisions : 0;
    bool mayGetLost = guardUnreachable(shader, *report);
    result.layout.mayMisbehave =
        shader.has(Op::OpLoopMerge) || report->mayGoOutOfBounds() || mayGetLost;
    guardLoops(shader, *report, hasBarriers);
    isDemoted = reportBeforeDiscards(shader, *report);
  }

  editor.beginMain();
  if (wholeQuad)
    noteWholeQuad(editor, wholeQuad);
  if (shader.hasWorkgroups())
    result.hasSharedMemory =
        startSharedMemory(shader, editor, variant.start, report ? &*report : nullptr, groupSize);
  result.layout.hasKnownReport &= !result.hasSharedMemory;
  if (report)
    report->begin(shader, hasBarriers);
  if (!result.layout.recordBytes.empty())
    shadow->begin(shader);
  editor.callShader();
  if (report) {
    if (shader.model == Model::Fragment && result.layout.mayMisbehave)
      report->collectFromHelpers();
    report->flush();
    if (isDemoted)
      editor.when(editor.test(Op::OpINotEqual, editor.load(isDemoted), editor.constant(0)),
                  [&] { editor.emit(Op::OpDemoteToHelperInvocation); });
    result.layout.faults = std::move(report->faults);
  }
  if (wholeQuad)
    editor.version = std::max(editor.version, 0x10300U);
  result.words = editor.finish();
  result.isChanged =
      isSingle || report || result.hasFloats || result.hasUnwritten || result.hasSharedMemory;
  return result;
}

} // namespace spvrt::instrument
