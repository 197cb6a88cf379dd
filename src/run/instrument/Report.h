#pragma once

#include "run/harness/EntryBuilder.h"
#include "run/plan/Profile.h"

namespace spvrt::instrument {

using namespace harness;

/// The words of the buffer through which an instrumented copy is told its limits, and reports.
namespace slot {
/// In: the loop iterations after which an invocation gives up. One that does sets it to 0.
constexpr uint32_t kBudget = 0;
/// Out: the iterations of the busiest invocation, and of all in units of `kIterationUnit`.
constexpr uint32_t kIterations = 1, kTotalIterations = 2, kIterationUnit = 8;
/// In: the `plan::Start` of workgroup memory.
constexpr uint32_t kStart = 3;
/// In: where the memory behind device addresses starts and ends, each in two words.
constexpr uint32_t kLowAddress = 4, kHighAddress = 6;
/// Numbers the invocations of a graphics stage.
constexpr uint32_t kInvocationCount = 8;
/// In: the value of `kTotalIterations` beyond which invocations that start give up at once.
constexpr uint32_t kTotalBudget = 9;
/// In: the watched memory object, the descriptor in it, and the byte or else the texel's x, y and
/// z.
constexpr uint32_t kWatchedObject = 10, kWatchedElement = 11, kWatchedPlace = 12;
/// In: the bits of an output that a tag replaces, and the shift and the mask that make it.
constexpr uint32_t kTagBits = 15, kTagShift = 16, kTagMask = 17;
/// Out: the instruction that last wrote the watched place, the one that last wrote another, and one
/// that reached beyond it.
constexpr uint32_t kWriter = 18, kOtherWriter = 19, kOverrun = 20;
/// In: the watched access. Out: one that it races with, plus `kConflictingWrites` if both write.
constexpr uint32_t kWatchedAccess = 21, kConflicting = 22, kConflictingWrites = 1U << 31;
/// In: `plan::Form::undefinedResult`, or else `packed` of its noise.
constexpr uint32_t kUndefined = 23, kNoise = kUndefined;
/// Out: the invocations that ran an instruction whose result depends on their order.
constexpr uint32_t kContenders = 24;
/// Out: `plan::Profile::activeInvocations`.
constexpr uint32_t kActive = 25;
/// Out: a fault that endangers the device, an undefined result, a race, and poison. Each is 0, or
/// the code that `Report::addFault` gave it.
constexpr uint32_t kFaults = 26, kFaultCount = 4, kPoison = kFaults + 3;
/// The budget that the first invocation of a workgroup read, plus 1, by a hash of its place.
constexpr uint32_t kGroupBudgets = kFaults + kFaultCount, kGroupBudgetCount = 251;
/// From here on, three words for each memory object. In: its first shadow record, and the word at
/// which its `plan::Accessed::marks` begin. Out: the bytes that the shader needs in it. The bits of
/// the coverage follow, and then those marks.
constexpr uint32_t kObjects = kGroupBudgets + kGroupBudgetCount;
constexpr uint32_t shadowBase(uint32_t object) { return kObjects + 3 * object; }
constexpr uint32_t marksBase(uint32_t object) { return shadowBase(object) + 1; }
constexpr uint32_t neededBytes(uint32_t object) { return shadowBase(object) + 2; }
} // namespace slot

/// By the code that the report holds.
using Faults = std::map<uint32_t, std::pair<Kind, plan::Fault>>;

/// Collects what an invocation finds in private variables, which cost little, and writes them to
/// the report buffer when it ends.
class Report {
public:
  Report(EntryBuilder &editor, uint32_t binding, bool hasLoops)
      : editor(editor), hasLoops(hasLoops), buffer(editor.wordBuffer(binding, false)),
        budget(editor.counter()), iterations(editor.counter()) {}

  /// A private word that starts as 0, and is merged into a word of the buffer by an atomic.
  Id merged(Op atomic, uint32_t place);

  // These add code at the editor's cursor.
  Id read(uint32_t place) { return editor.load(wordAt(place)); }
  /// The same for a word that no invocation writes, which `begin` then reads once. A driver may
  /// execute code that no invocation reaches, and lavapipe reads zeros from buffers there. So an
  /// address that is made from `read` may be null.
  Id readFixed(uint32_t place);

  Id wordAt(uint32_t place) { return wordAtIndex(editor.constant(place)); }
  Id wordAtIndex(Id place) { return editor.wordPointer(buffer, place); }
  /// Raises a private word to at least `value`.
  void raise(Id variable, Id value);
  /// Adds a fault that the instruction at the cursor may have, and returns its code. Faults of one
  /// kind get consecutive codes.
  uint32_t addFault(Kind kind, std::string what, bool isInHelper = false);
  /// Notes a fault if the boolean `isBad` holds.
  void flagCode(Id isBad, Kind kind, Id code);
  void flag(Id isBad, Kind kind, std::string what, bool isInHelper = false) {
    flagCode(isBad, kind, editor.constant(addFault(kind, std::move(what), isInHelper)));
  }
  /// The same for `plan::Profile::poison`.
  void flagPoison(Id isBad, std::string what);
  /// Notes that the invocation has come to the OpUnreachable at the cursor.
  void flagUnreachable();
  /// Reads the fixed words and the budget. With `hasBarriers`, all invocations of a workgroup or
  /// patch get the same budget.
  void begin(const AnalyzedShader &shader, bool hasBarriers);
  /// Helper invocations cannot write to memory. This lets the others of their quad flag it for them
  /// if they gave up or went out of bounds. It must stand in uniform control flow.
  void collectFromHelpers();
  /// Writes only what can have changed, since each atomic takes a driver long to compile. So the
  /// shader's own faults must all have been flagged.
  void flush();
  bool mayGoOutOfBounds() const;
  /// Whether no rewrite so far has anything to report.
  bool isEmpty() const { return faults.empty() && merges.empty() && !hasLoops; }

  EntryBuilder &editor;
  const bool hasLoops;
  Faults faults;

private:
  Id gaveUp();
  /// The private word for the faults of a kind.
  Id faultWord(Kind kind);

  Id buffer;
  std::vector<std::tuple<Op, uint32_t, Id>> merges;
  /// The private copies of `readFixed`, by place.
  std::map<uint32_t, Id> fixedWords;
  std::array<Id, slot::kFaultCount> faultWords{};

public:
  const Id budget, iterations;
};

} // namespace spvrt::instrument
