#pragma once

#include "run/instrument/Report.h"

namespace spvrt::instrument {

/// Finds data races in buffers, for shaders without barriers that the simulator does not run. Each
/// scalar has a record in a buffer of its own: the last writer, a hash of what it wrote, and the
/// last readers. Two accesses race if they come from different invocations, unless they write equal
/// values. Some races go unseen, but none is made up.
class Shadow {
public:
  enum class Mode : uint8_t {
    Quick,
    /// A record also holds the instruction of each access.
    Watching,
    /// No race between a read and a write goes unseen, whatever their timing. That takes atomics,
    /// which drivers for the CPU are slow to compile.
    Exact,
  };
  static constexpr uint32_t recordWords(Mode mode) { return mode == Mode::Watching ? 8 : 4; }

  Shadow(Report &report, uint32_t binding, Mode mode);

  // These add code at the editor's cursor.
  void begin(const AnalyzedShader &shader);
  Id wordAt(Id place) { return editor.wordPointer(buffer, place); }
  /// Where the records of a memory object start.
  Id firstRecord(uint32_t object);
  /// Tracks the access at the cursor, at the latest in `flush`. `hash` is that of what it writes,
  /// or 0 for a read.
  void track(Id record, Id hash, const std::string &what);
  /// Needed before the block ends, and before anything that may end the invocation.
  void flush();

private:
  /// `code` is that of its first fault, and `origin` the number of its instruction.
  struct Access {
    Id record, hash, code, origin;
  };

  Id wordOf(Id record, uint32_t part) { return wordAtPart(record, editor.constant(part)); }
  Id wordAtPart(Id record, Id part);
  /// Makes this invocation the record's writer, or one of its readers.
  void sign(const Access &access, Id part);
  /// Reports the instruction that signed `part`, if `races` holds for the watched access. Returns
  /// `races`.
  Id noteConflict(Id races, const Access &access, uint32_t part, uint32_t rank = 0);
  Id racesWith(Id other);
  /// Whether the record's last write races with this one.
  Id racesWithWrite(const Access &access);
  void read(const Access &access);
  void write(const Access &access);
  /// Raises a word of the record to at least `value`, and returns what it was.
  Id raise(const Access &access, uint32_t part, Id value);
  void fence();
  void readExactly(const Access &access);
  Id isReadExactly(const Access &access);
  void checkInLoop(std::span<const Access> accesses);

  std::vector<Access> pending;
  /// The private word for each object's `firstRecord`.
  std::map<uint32_t, Id> firstRecords;
  Report &report;
  EntryBuilder &editor;
  Mode mode;
  Id buffer;
  /// This invocation's number from 1.
  Id stamp;
  /// The private word for `slot::kConflicting`. 0 without a watch.
  Id conflicting;
};

/// How the shader orders its accesses, such as `an interlock`, or nothing.
/// A Shadow would take accesses that are so ordered for races.
std::string findOtherOrdering(const AnalyzedShader &shader);

} // namespace spvrt::instrument
