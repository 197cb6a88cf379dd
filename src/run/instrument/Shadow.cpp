#include "run/instrument/Shadow.h"

namespace spvrt::instrument {
namespace {

enum Part : uint8_t { Writer, Hash, EvenReader, OddReader };
/// How far a part lies before the word for its instruction.
constexpr uint32_t kToInstruction = Shadow::recordWords(false);

/// The count of barriers stops here, and then orders everything in a workgroup.
constexpr uint32_t kLastPhase = ~Shadow::kMostInvocations;

} // namespace

Shadow::Shadow(Report &report, uint32_t binding, uint32_t groupSize, bool isWatching)
    : report(report), editor(report.editor), groupSize(groupSize),
      buffer(editor.wordBuffer(binding, false)), stamp(editor.counter()),
      groupNumber(editor.counter()),
      rival(isWatching ? report.merged(Op::OpAtomicUMax, slot::kRival) : 0) {}

void Shadow::begin(const Shader &shader) {
  Id group = shader.hasWorkgroups() || shader.isRayStage()
                 ? editor.gridIndex()
                 : editor.atomic(Op::OpAtomicIAdd, report.wordAt(slot::kInvocationCount),
                                 editor.constant(1));
  Id self = shader.hasWorkgroups()
                ? editor.scale(group, groupSize, editor.builtin(spv::BuiltIn::LocalInvocationIndex))
                : group;
  editor.emit(Op::OpStore, {groupNumber, group});
  editor.emit(Op::OpStore, {stamp, editor.add(self, editor.constant(1))});
}

void Shadow::passBarrier() {
  Id old = editor.load(stamp);
  editor.emit(Op::OpStore,
              {stamp, editor.select(editor.test(Op::OpULessThan, old, editor.constant(kLastPhase)),
                                    editor.add(old, editor.constant(kMostInvocations + 1)), old)});
}

Id Shadow::wordAtPart(Id record, Id part) {
  return wordAt(editor.scale(record, recordWords(rival != 0), part));
}

void Shadow::sign(Id record, Id part) {
  if (rival)
    editor.emit(Op::OpStore, {wordAtPart(record, editor.add(part, editor.constant(kToInstruction))),
                              editor.constant(editor.cursor->origin)});
  editor.emit(Op::OpStore, {wordAtPart(record, part), editor.load(stamp)});
}

Id Shadow::noteRival(Id races, Id record, uint32_t part, uint32_t rank) {
  if (!rival)
    return races;
  Id isWatched = editor.test(Op::OpIEqual, report.read(slot::kWatchedAccess),
                             editor.constant(editor.cursor->origin));
  Id other = editor.add(editor.load(wordOf(record, part + kToInstruction)), editor.constant(rank));
  report.raise(rival, editor.select(editor.test(Op::OpLogicalAnd, races, isWatched), other,
                                    editor.constant(0)));
  return races;
}

Id Shadow::racesWith(Id other) {
  Id own = editor.load(stamp), mask = editor.constant(kMostInvocations);
  Id difference = editor.apply(Op::OpBitwiseXor, own, other);
  Id isSamePhase =
      editor.test(Op::OpLogicalAnd, editor.test(Op::OpULessThanEqual, difference, mask),
                  editor.test(Op::OpULessThan, own, editor.constant(kLastPhase)));
  Id place = editor.apply(Op::OpISub, editor.apply(Op::OpBitwiseAnd, other, mask),
                          editor.scale(group(), groupSize, editor.constant(1)));
  Id isOtherGroup = editor.test(Op::OpUGreaterThanEqual, place, editor.constant(groupSize));
  Id isAnother = editor.test(Op::OpLogicalAnd, editor.test(Op::OpINotEqual, other, own),
                             editor.test(Op::OpINotEqual, other, editor.constant(0)));
  return editor.test(Op::OpLogicalAnd, isAnother,
                     editor.test(Op::OpLogicalOr, isSamePhase, isOtherGroup));
}

void Shadow::read(Id record, const std::string &what) {
  report.flag(noteRival(racesWith(editor.load(wordOf(record, Writer))), record, Writer), Kind::Race,
              "an invocation reads a word of " + what + " while another writes it");
  // With one word for all readers, a writer's own read would hide its neighbour's.
  Id own = editor.load(stamp);
  Id part = editor.add(editor.apply(Op::OpBitwiseAnd, own, editor.constant(1)),
                       editor.constant(EvenReader));
  sign(record, part);
}

Id Shadow::racesWithWrite(Id record, Id hash) {
  auto load = [&](Part part) {
    return editor.compute(Op::OpLoad, editor.uintType(),
                          {wordOf(record, part), word(spv::MemoryAccessMask::Volatile)});
  };
  Id isConcurrent = racesWith(load(Writer));
  return editor.test(Op::OpLogicalAnd, isConcurrent,
                     editor.test(Op::OpINotEqual, load(Hash), hash));
}

void Shadow::write(Id record, Id hash, const std::string &what) {
  Id wasWritten = noteRival(racesWithWrite(record, hash), record, Writer, slot::kRivalWrites);
  editor.emit(Op::OpStore, {wordOf(record, Hash), hash});
  sign(record, editor.constant(Writer));
  // Invocations that run in step see each other only afterwards. Atomics would do it at once, but
  // drivers for the CPU take a time to compile them that is quadratic in their number.
  Id isOverwritten = noteRival(racesWithWrite(record, hash), record, Writer, slot::kRivalWrites);
  Id isReadByEven =
      noteRival(racesWith(editor.load(wordOf(record, EvenReader))), record, EvenReader);
  Id isReadByOdd = noteRival(racesWith(editor.load(wordOf(record, OddReader))), record, OddReader);
  report.flag(editor.test(Op::OpLogicalOr, isReadByEven, isReadByOdd), Kind::Race,
              "an invocation writes a word of " + what + " while another reads it");
  report.flag(editor.test(Op::OpLogicalOr, wasWritten, isOverwritten), Kind::Race,
              "two invocations write different values to one word of " + what);
}

bool ordersOnlyByBarriers(const Shader &shader) {
  const Index &index = shader.index;
  auto valueOf = [&](Id id) { return index.value(id).empty() ? UINT64_MAX : index.value(id)[0]; };
  constexpr uint64_t kOrderings = 0x1E; // Acquire, Release, AcquireRelease, SequentiallyConsistent
  bool hasAtomics = false, hasFences = false;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      if (op == Op::OpBeginInvocationInterlockEXT || op == Op::OpControlBarrierArriveINTEL ||
          (op == Op::OpControlBarrier &&
           (!shader.hasWorkgroups() ||
            valueOf(instruction.operand(0)) != word(spv::Scope::Workgroup))))
        return false;
      // A fence for workgroup memory alone goes with a barrier, and orders nothing beyond it.
      if (op == Op::OpMemoryBarrier)
        hasFences |= (valueOf(instruction.operand(1)) & ~kOrderings) !=
                     word(spv::MemorySemanticsMask::WorkgroupMemory);
      if (instruction.spec->name.starts_with("Atomic")) {
        hasAtomics = true;
        hasFences |= (valueOf(instruction.operand(2)) & kOrderings) != 0;
      }
    }
  return !hasAtomics || !hasFences;
}

} // namespace spvrt::instrument
