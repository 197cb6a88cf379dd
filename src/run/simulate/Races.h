#pragma once

#include "run/simulate/Mask.h"

#include <vector>

namespace spvrt::simulate {

/// Finds the accesses that conflict, and of which neither happens before the other. Workgroups must
/// run one after another. Where it does not know, it takes accesses to be ordered, so it makes up
/// no race.
class Races {
public:
  /// The kinds of memory that a fence can order. Every barrier orders the outputs of a stage.
  enum Storage : uint8_t { Buffers, Workgroup, Images, Outputs };
  /// From the narrowest to the widest.
  enum class Scope : uint8_t { Invocation, Subgroup, Workgroup, Device };

  /// Accesses of one kind that nothing orders among themselves.
  struct Mark {
    /// That of the first, or 0 for none.
    uint32_t time = 0;
    uint32_t instruction = 0;
    /// The least and the greatest of the lanes that made them.
    uint16_t low = 0, high = 0;
  };
  /// What is known of one grain of memory.
  struct History {
    /// When a store or an atomic last changed it, and the instruction.
    uint32_t changed = 0, changedBy = 0;
    Mark read, write, atomic;
    Scope atomicScope = Scope::Device;
    bool hasAtomicWrite = false;
  };

  Races(uint32_t lanes, uint32_t subgroupSize, bool hasOutputs)
      : lanes(lanes), subgroupSize(subgroupSize), hasOutputs(hasOutputs) {}

  void beginWorkgroup();
  uint32_t now() const { return clock; }
  /// Whether what the lane `other` did at that time happens before what `lane` does now.
  /// An atomic is also before whatever acquires its own release.
  bool isBefore(uint32_t time, uint32_t other, Storage storage, uint32_t lane,
                bool isAtomic = false) const;
  /// Whether the workgroup that is running has changed it.
  bool isWrittenHere(const History &history) const { return history.changed >= groupStarts.back(); }

  /// The lanes let a later barrier or atomic pass on what they have done so far.
  void release(Storage storage, Scope scope, Lanes active);
  /// The lanes take in what was passed on to their earlier atomics.
  void acquire(Storage storage, Scope scope, Lanes active);
  /// The lanes, or those of each subgroup among them, wait for each other.
  void meet(Scope scope, Lanes active);
  /// The lanes make an atomic access. Which atomic reads which is not followed: each that reads is
  /// taken to see all that have written before it.
  void signal(bool reads, bool writes, Lanes active);

  // These record an access, and return the mark of one that it races with, or null.

  const Mark *read(History &history, Storage storage, uint32_t lane, uint32_t instruction) {
    if (!isSettled(history.changed, storage))
      if (const Mark *conflicting = findChange(history, storage, lane))
        return conflicting;
    record(history.read, storage, lane, instruction);
    return nullptr;
  }
  /// A store that changes nothing does not race with another store.
  const Mark *write(History &history, Storage storage, uint32_t lane, uint32_t instruction,
                    bool changesNothing);
  const Mark *atomic(History &history, Storage storage, uint32_t lane, uint32_t instruction,
                     Scope scope, bool writes);

  /// The same as `read`, for many lanes in a row.
  class Reader {
  public:
    /// With `mustBeWritten`, it refuses what the workgroup has not written.
    Reader(Races &races, Storage storage, uint32_t instruction, bool mustBeWritten)
        : races(races), storage(storage), instruction(instruction), clock(races.clock),
          start(races.groupStarts.back()), span(races.settled[storage] - start),
          mustBeWritten(mustBeWritten) {}

    /// Returns false if the read races, or is refused.
    bool read(History &history, uint32_t lane) const {
      if (history.changed - start >= span || history.read.time != clock)
        return readFirst(history, lane);

      if (lane > history.read.high)
        history.read.high = lane;
      else if (lane < history.read.low)
        history.read.low = lane;
      return true;
    }

  private:
    [[gnu::noinline]] bool readFirst(History &history, uint32_t lane) const {
      return (!mustBeWritten || history.changed >= start) &&
             !races.read(history, storage, lane, instruction);
    }

    Races &races;
    const Storage storage;
    const uint32_t instruction, clock, start, span;
    const bool mustBeWritten;
  };

private:
  static constexpr size_t kStorages = 4;
  using Times = std::vector<uint32_t>;

  /// What some lanes of a workgroup have passed on through an atomic.
  struct Release {
    uint32_t time;
    Storage storage;
    Scope scope;
    /// The accesses of these lanes before `own`, and those of all lanes before `all`.
    Mask lanes;
    uint32_t own, all;
  };

  /// Whether what happened at that time is before all that any lane does from now on.
  bool isSettled(uint32_t time, Storage storage) const {
    return time < settled[storage] && (time >= foreignUntil[storage] || time == 0);
  }
  void record(Mark &mark, Storage storage, uint32_t lane, uint32_t instruction) {
    auto own = static_cast<uint16_t>(lane);
    if (mark.time != clock && isBefore(mark, storage, lane)) {
      mark = {clock, instruction, own, own};
    } else if (mark.time >= foreignUntil[storage]) {
      mark.low = std::min(mark.low, own);
      mark.high = std::max(mark.high, own);
    }
  }
  bool isBefore(const Mark &mark, Storage storage, uint32_t lane, bool isAtomic = false) const {
    return isSettled(mark.time, storage) ||
           (isBefore(mark.time, mark.low, storage, lane, isAtomic) &&
            (mark.high == mark.low || isBefore(mark.time, mark.high, storage, lane, isAtomic)));
  }
  bool haveMet(uint32_t time, uint32_t other, uint32_t lane) const;
  void addRelease(const Release &next);
  const Mark *findChange(const History &history, Storage storage, uint32_t lane) const;
  Scope distance(const Mark &mark, uint32_t lane) const;

  uint32_t lanes, subgroupSize;
  bool hasOutputs;
  uint32_t clock = 1;
  std::vector<uint32_t> groupStarts;
  /// The bounds of `isSettled`. Other workgroups have no part in workgroup memory.
  std::array<uint32_t, kStorages> settled{}, foreignUntil{};
  /// By storage, scope and lane: the time of its last release, up to when barriers have passed its
  /// accesses on, and the time of the last atomic whose knowledge it has acquired.
  std::array<std::array<Times, 4>, kStorages> released, published, acquired;
  Times lastAtomicRead;
  /// When all lanes last came to one barrier, and when each set of fewer lanes has since.
  uint32_t lastWholeMeeting = 0;
  std::vector<std::pair<Mask, uint32_t>> meetings;
  /// For each workgroup.
  std::vector<std::vector<Release>> releases;
};

} // namespace spvrt::simulate
