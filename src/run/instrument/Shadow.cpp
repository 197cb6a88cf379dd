#include "run/instrument/Shadow.h"

#include <algorithm>

namespace spvrt::instrument {
namespace {

enum Part : uint8_t { Writer, Hash, EvenReader, OddReader };
/// In an exact record, the readers with the highest and the lowest number. Whoever writes, one of
/// them is another.
constexpr uint32_t kExactReaders = 2, kExactReaderCount = 2;
/// How far a part lies before the word for its instruction.
constexpr uint32_t kToInstruction = Shadow::recordWords(Shadow::Mode::Quick);

/// The checks of an access take a driver many times as long to compile as the access. So many that
/// follow each other share their code.
constexpr size_t kSmallestBatch = 3, kLargestBatch = 64;

} // namespace

Shadow::Shadow(Report &report, uint32_t binding, Mode mode)
    : report(report), editor(report.editor), mode(mode), buffer(editor.wordBuffer(binding, false)),
      stamp(editor.counter()),
      conflicting(mode == Mode::Watching ? report.merged(Op::OpAtomicUMax, slot::kConflicting)
                                         : 0) {}

void Shadow::begin(const AnalyzedShader &shader) {
  Id self = shader.isRayStage()
                ? editor.gridIndex()
                : editor.atomic(Op::OpAtomicIAdd, report.wordAt(slot::kInvocationCount),
                                editor.constant(1));
  editor.emit(Op::OpStore, {stamp, editor.add(self, editor.constant(1))});
  for (auto [object, variable] : firstRecords)
    editor.emit(Op::OpStore, {variable, report.read(slot::shadowBase(object))});
}

Id Shadow::firstRecord(uint32_t object) {
  Id &variable = firstRecords[object];
  return editor.load(variable = variable ? variable : editor.counter());
}

Id Shadow::wordAtPart(Id record, Id part) {
  return wordAt(editor.scale(record, recordWords(mode), part));
}

void Shadow::sign(const Access &access, Id part) {
  if (conflicting)
    editor.emit(Op::OpStore,
                {wordAtPart(access.record, editor.add(part, editor.constant(kToInstruction))),
                 access.origin});
  editor.emit(Op::OpStore, {wordAtPart(access.record, part), editor.load(stamp)});
}

Id Shadow::noteConflict(Id races, const Access &access, uint32_t part, uint32_t rank) {
  if (!conflicting)
    return races;
  Id isWatched = editor.test(Op::OpIEqual, report.read(slot::kWatchedAccess), access.origin);
  Id other =
      editor.add(editor.load(wordOf(access.record, part + kToInstruction)), editor.constant(rank));
  report.raise(conflicting, editor.select(editor.test(Op::OpLogicalAnd, races, isWatched), other,
                                          editor.constant(0)));
  return races;
}

Id Shadow::racesWith(Id other) {
  return editor.test(Op::OpLogicalAnd, editor.test(Op::OpINotEqual, other, editor.load(stamp)),
                     editor.test(Op::OpINotEqual, other, editor.constant(0)));
}

Id Shadow::raise(const Access &access, uint32_t part, Id value) {
  return editor.atomic(Op::OpAtomicUMax, wordOf(access.record, part), value);
}

void Shadow::fence() {
  using enum spv::MemorySemanticsMask;
  editor.emit(Op::OpMemoryBarrier,
              {editor.atomicScope(), editor.constant(word(AcquireRelease) | word(UniformMemory))});
}

/// A reader signs and then looks for a writer, and a writer does the reverse. Both change the
/// readers' words by atomics, so whichever does that last sees the other.
void Shadow::readExactly(const Access &access) {
  Id own = editor.load(stamp);
  raise(access, kExactReaders, own);
  raise(access, kExactReaders + 1, editor.apply(Op::OpISub, editor.constant(0), own));
  fence();
  report.flagCode(racesWith(raise(access, Writer, editor.constant(0))), Kind::Race, access.code);
}

Id Shadow::isReadExactly(const Access &access) {
  Id zero = editor.constant(0), isRead = 0;
  editor.atomic(Op::OpAtomicExchange, wordOf(access.record, Writer), editor.load(stamp));
  fence();
  for (uint32_t which = 0; which < kExactReaderCount; ++which) {
    Id reader = raise(access, kExactReaders + which, zero);
    if (which % 2)
      reader = editor.apply(Op::OpISub, zero, reader);
    isRead = isRead ? editor.test(Op::OpLogicalOr, isRead, racesWith(reader)) : racesWith(reader);
  }
  return isRead;
}

void Shadow::read(const Access &access) {
  if (mode == Mode::Exact)
    return readExactly(access);
  report.flagCode(
      noteConflict(racesWith(editor.load(wordOf(access.record, Writer))), access, Writer),
      Kind::Race, access.code);
  // With one word for all readers, a writer's own read would hide its neighbour's.
  Id own = editor.load(stamp);
  Id part = editor.add(editor.apply(Op::OpBitwiseAnd, own, editor.constant(1)),
                       editor.constant(EvenReader));
  sign(access, part);
}

Id Shadow::racesWithWrite(const Access &access) {
  auto load = [&](Part part) {
    return editor.compute(Op::OpLoad, editor.uintType(),
                          {wordOf(access.record, part), word(spv::MemoryAccessMask::Volatile)});
  };
  Id isConcurrent = racesWith(load(Writer));
  Id races = editor.test(Op::OpLogicalAnd, isConcurrent,
                         editor.test(Op::OpINotEqual, load(Hash), access.hash));
  return noteConflict(races, access, Writer, slot::kConflictingWrites);
}

void Shadow::write(const Access &access) {
  Id wasWritten = racesWithWrite(access);
  editor.emit(Op::OpStore, {wordOf(access.record, Hash), access.hash});
  sign(access, editor.constant(Writer));
  // Invocations that run in step see each other only afterwards. Atomics would do it at once, but
  // drivers for the CPU take a time to compile them that is quadratic in their number.
  Id isOverwritten = racesWithWrite(access);
  auto isReadBy = [&](Part reader) {
    return noteConflict(racesWith(editor.load(wordOf(access.record, reader))), access, reader);
  };
  Id isRead = mode == Mode::Exact ? isReadExactly(access) : isReadBy(EvenReader);
  if (mode != Mode::Exact)
    isRead = editor.test(Op::OpLogicalOr, isRead, isReadBy(OddReader));
  report.flagCode(isRead, Kind::Race, access.code);
  report.flagCode(editor.test(Op::OpLogicalOr, wasWritten, isOverwritten), Kind::Race,
                  editor.add(access.code, editor.constant(1)));
}

void Shadow::track(Id record, Id hash, const std::string &what) {
  auto addRace = [&](const std::string &how) {
    return report.addFault(Kind::Race, "there is a data race: " + how);
  };
  uint32_t code =
      addRace(hash ? "an invocation writes a word of " + what + " while another reads it"
                   : "an invocation reads a word of " + what + " while another writes it");
  if (hash)
    addRace("two invocations write different values to one word of " + what);
  pending.push_back({record, hash, editor.constant(code),
                     conflicting ? editor.constant(editor.cursor->origin) : 0});
  // Within the shader's loops, a loop of ours would cost more time than it saves in compiling, and
  // would count against the iterations after which some drivers end all loops.
  if (report.hasLoops || pending.size() == kLargestBatch)
    flush();
}

void Shadow::flush() {
  std::vector<Access> accesses = std::exchange(pending, {});
  if (accesses.size() >= kSmallestBatch)
    return checkInLoop(accesses);
  for (const Access &access : accesses)
    access.hash ? write(access) : read(access);
}

/// One copy of the checks serves all accesses, in their order. It has a function of its own, so
/// that the shader's block stays whole.
void Shadow::checkInLoop(std::span<const Access> accesses) {
  Id zero = editor.constant(0);
  Words arguments;
  for (const Access &access : accesses)
    arguments.insert(arguments.end(), {access.record, access.hash ? access.hash : zero});
  auto checkOne = [&](const Words &parameters, Id number) {
    Access chosen{zero, zero, zero, zero};
    Id writes = zero;
    for (uint32_t at = 0; at < accesses.size(); ++at) {
      Id isChosen = editor.test(Op::OpIEqual, number, editor.constant(at));
      auto choose = [&](Id &id, Id own) { id = editor.select(isChosen, own, id); };
      choose(chosen.record, parameters[size_t{2} * at]);
      choose(chosen.code, accesses[at].code);
      if (conflicting)
        choose(chosen.origin, accesses[at].origin);
      if (accesses[at].hash) {
        choose(chosen.hash, parameters[size_t{2} * at + 1]);
        choose(writes, editor.constant(1));
      }
    }
    if (writes != zero)
      editor.when(editor.test(Op::OpINotEqual, writes, zero), [&] { write(chosen); });
    if (!std::ranges::all_of(accesses, &Access::hash))
      editor.when(editor.test(Op::OpIEqual, writes, zero), [&] { read(chosen); });
  };
  Id function =
      editor.function(Words(arguments.size(), editor.uintType()), [&](const Words &parameters) {
        editor.forRange(zero, accesses.size(), 1, [&](Id number) { checkOne(parameters, number); });
      });
  editor.call(function, arguments);
}

std::string findOtherOrdering(const AnalyzedShader &shader) {
  const Module &module = shader.module;
  auto valueOf = [&](Id id) { return module.value(id).empty() ? UINT64_MAX : module.value(id)[0]; };
  constexpr uint64_t kOrderings = 0x1E; // Acquire, Release, AcquireRelease, SequentiallyConsistent
  // An invocation learns of another only from what an atomic returns.
  std::set<Id> atomicResults;
  bool hasFences = false;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      if (op == Op::OpBeginInvocationInterlockEXT)
        return "an interlock";
      if (op == Op::OpControlBarrierArriveINTEL || op == Op::OpControlBarrier)
        return "a barrier";
      hasFences |= op == Op::OpMemoryBarrier;
      if (instruction.has(Trait::Atomic)) {
        atomicResults.insert(instruction.result);
        hasFences |= (valueOf(instruction.operand(2)) & kOrderings) != 0;
      }
    }
  bool readsAtomics = false;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body)
      for (const binary::Operand &operand : instruction.operands)
        readsAtomics |= operand.isId() && atomicResults.contains(instruction.words[operand.offset]);
  return readsAtomics && hasFences ? "atomics beside fences" : "";
}

} // namespace spvrt::instrument
