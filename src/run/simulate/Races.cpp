#include "run/simulate/Races.h"

#include <algorithm>
#include <numeric>

namespace spvrt::simulate {
namespace {

using Scope = Races::Scope;

constexpr std::array kAllStorages{Races::Buffers, Races::Workgroup, Races::Images, Races::Outputs};

size_t indexOf(Scope scope) { return static_cast<size_t>(scope); }

/// Beyond so many sets of lanes at barriers, all are taken to have met.
constexpr size_t kMostMeetings = 64;

/// Each lane gets the latest time among the lanes that `tell` in its group of `size` lanes.
void share(std::vector<uint32_t> &times, Lanes active, uint32_t size, const auto &tells) {
  for (auto begin = active.begin(), end = begin; begin != active.end() && !times.empty();
       begin = end) {
    uint32_t latest = 0;
    for (; end != active.end() && *end / size == *begin / size; ++end)
      latest = std::max(latest, tells(*end) ? times[*end] : 0);
    std::for_each(begin, end, [&](uint32_t lane) { times[lane] = std::max(times[lane], latest); });
  }
}

/// Times that were never set take no room.
uint32_t timeOf(const std::vector<uint32_t> &times, uint32_t lane) {
  return times.empty() ? 0 : times[lane];
}

} // namespace

void Races::beginWorkgroup() {
  groupStarts.push_back(++clock);
  releases.emplace_back();
  settled.fill(clock);
  foreignUntil.fill(clock);
  foreignUntil[Workgroup] = 0;
  lastAtomicRead.clear();
  meetings.clear();
  for (auto *table : {&released, &published, &acquired})
    for (std::array<Times, 4> &scopes : *table)
      for (Times &times : scopes)
        times.clear();
}

void Races::release(Storage storage, Scope scope, Lanes active) {
  ++clock;
  for (size_t within = indexOf(Scope::Subgroup); within <= indexOf(scope); ++within) {
    Times &times = released[storage][within];
    times.resize(lanes);
    if (active.size() == lanes)
      std::ranges::fill(times, uint32_t{clock});
    for (uint32_t lane : active.size() == lanes ? Lanes() : active)
      times[lane] = clock;
  }
}

void Races::acquire(Storage storage, Scope scope, Lanes active) {
  for (size_t within = indexOf(Scope::Subgroup);
       within <= indexOf(scope) && !lastAtomicRead.empty(); ++within) {
    Times &times = acquired[storage][within];
    times.resize(lanes);
    for (uint32_t lane : active)
      times[lane] = lastAtomicRead[lane];
  }
}

void Races::meet(Scope scope, Lanes active) {
  if (hasOutputs)
    release(Outputs, scope, active);
  else
    ++clock;

  uint32_t size = scope == Scope::Subgroup ? subgroupSize : kMostLanes;
  share(lastAtomicRead, active, size, [](uint32_t) { return true; });
  if (active.size() == lanes || meetings.size() == kMostMeetings) {
    lastWholeMeeting = clock;
    meetings.clear();
  } else {
    Mask together;
    for (uint32_t lane : active)
      together.add(lane);
    std::erase_if(meetings, [&](const auto &each) { return each.first == together; });
    meetings.emplace_back(together, clock);
  }
  for (Storage storage : kAllStorages) {
    // A lane passes on what it has acquired of the memory that it has fenced since.
    const Times &own = released[storage][indexOf(scope)];
    for (Times &times : acquired[storage])
      share(times, active, size, [&](uint32_t lane) { return timeOf(own, lane) >= times[lane]; });
    for (size_t within = indexOf(Scope::Subgroup); within <= indexOf(scope); ++within) {
      const Times &fenced = released[storage][within];
      if (fenced.empty())
        continue;
      Times &times = published[storage][within];
      times.resize(lanes);
      if (active.size() == lanes)
        times = fenced;
      for (uint32_t lane : active.size() == lanes ? Lanes() : active)
        times[lane] = fenced[lane];
      if (within == indexOf(Scope::Workgroup))
        settled[storage] = std::max(
            settled[storage], std::reduce(times.begin(), times.end(), clock,
                                          [](uint32_t a, uint32_t b) { return std::min(a, b); }));
    }
  }
}

void Races::signal(bool reads, bool writes, Lanes active) {
  ++clock;
  if (reads) {
    lastAtomicRead.resize(lanes);
    for (uint32_t lane : active)
      lastAtomicRead[lane] = clock;
  }
  for (Storage storage :
       writes ? std::span(kAllStorages).first(Outputs) : std::span<const Storage>())
    for (Scope scope : {Scope::Subgroup, Scope::Workgroup, Scope::Device}) {
      const Times &fenced = released[storage][indexOf(scope)];
      Release next{clock, storage, scope, {}, 0, settled[storage]};
      for (uint32_t lane : fenced.empty() ? Lanes() : active) {
        if (fenced[lane] != 0)
          next.lanes.add(lane);
        next.own = std::max(next.own, fenced[lane]);
      }
      if (next.own == 0)
        continue;
      addRelease(next);
      // They also pass on what a barrier of their subgroups has passed to them.
      const Times &told = published[storage][indexOf(Scope::Subgroup)];
      Release others{clock, storage, scope, {}, 0, next.all};
      for (uint32_t lane = 0; lane < told.size(); ++lane) {
        auto first = std::ranges::lower_bound(active, lane / subgroupSize * subgroupSize);
        if (told[lane] > next.all && first != active.end() &&
            *first / subgroupSize == lane / subgroupSize) {
          others.lanes.add(lane);
          others.own = std::max(others.own, told[lane]);
        }
      }
      if (others.own != 0)
        addRelease(others);
    }
}

void Races::addRelease(const Release &next) {
  // Within the workgroup, a barrier has passed on all that is settled.
  if (next.scope != Scope::Device && next.own <= next.all)
    return;
  auto known = std::ranges::find_if(releases.back(), [&](const Release &each) {
    return each.storage == next.storage && each.scope == next.scope && each.own == next.own &&
           each.all == next.all;
  });
  if (known == releases.back().end())
    releases.back().push_back(next);
  else
    known->lanes |= next.lanes;
}

bool Races::haveMet(uint32_t time, uint32_t other, uint32_t lane) const {
  return time < lastWholeMeeting ||
         std::ranges::any_of(
             meetings,
             [&](const auto &each) {
               return time < each.second && each.first[other] && each.first[lane];
             });
}

bool Races::isBefore(uint32_t time, uint32_t other, Storage storage, uint32_t lane,
                     bool isAtomic) const {
  bool isHere = time >= groupStarts.back();
  if (isHere && other == lane)
    return true;
  Scope scope = !isHere                                       ? Scope::Device
                : other / subgroupSize == lane / subgroupSize ? Scope::Subgroup
                                                              : Scope::Workgroup;
  if (isHere && time < timeOf(published[storage][indexOf(scope)], other) &&
      haveMet(time, other, lane))
    return true;
  uint32_t known = timeOf(acquired[storage][indexOf(scope)], lane);
  if (known == 0)
    return false;
  size_t group = std::ranges::upper_bound(groupStarts, time) - groupStarts.begin() - 1;
  return std::ranges::any_of(releases[group], [&](const Release &each) {
    return each.storage == storage && each.scope == scope && each.time <= known &&
           (time < each.all ||
            (each.lanes[other] && (time < each.own || (isAtomic && time == each.time))));
  });
}

Scope Races::distance(const Mark &mark, uint32_t lane) const {
  if (mark.time < groupStarts.back())
    return Scope::Device;
  if (mark.low == lane && mark.high == lane)
    return Scope::Invocation;
  uint32_t own = lane / subgroupSize;
  return mark.low / subgroupSize == own && mark.high / subgroupSize == own ? Scope::Subgroup
                                                                           : Scope::Workgroup;
}

const Races::Mark *Races::findChange(const History &history, Storage storage, uint32_t lane) const {
  if (!isBefore(history.write, storage, lane))
    return &history.write;
  return history.hasAtomicWrite && !isBefore(history.atomic, storage, lane, true) ? &history.atomic
                                                                                  : nullptr;
}

const Races::Mark *Races::write(History &history, Storage storage, uint32_t lane,
                                uint32_t instruction, bool changesNothing) {
  const Mark *conflicting = !isBefore(history.atomic, storage, lane, true) ? &history.atomic
                            : !isBefore(history.read, storage, lane)       ? &history.read
                            : !changesNothing && !isBefore(history.write, storage, lane)
                                ? &history.write
                                : nullptr;
  history.changed = clock;
  history.changedBy = instruction;
  if (!conflicting)
    record(history.write, storage, lane, instruction);
  return conflicting;
}

const Races::Mark *Races::atomic(History &history, Storage storage, uint32_t lane,
                                 uint32_t instruction, Scope scope, bool writes) {
  bool isAfterAtomics = isBefore(history.atomic, storage, lane);
  // Two atomics are atomic only if each lies within the scope of the other.
  bool isOutOfScope = !isAfterAtomics && (writes || history.hasAtomicWrite) &&
                      distance(history.atomic, lane) > std::min(scope, history.atomicScope);
  const Mark *conflicting = !isBefore(history.write, storage, lane)            ? &history.write
                            : writes && !isBefore(history.read, storage, lane) ? &history.read
                            : isOutOfScope                                     ? &history.atomic
                                                                               : nullptr;
  if (writes) {
    history.changed = clock;
    history.changedBy = instruction;
  }
  history.hasAtomicWrite = writes || (history.hasAtomicWrite && !isAfterAtomics);
  history.atomicScope = isAfterAtomics ? scope : std::min(scope, history.atomicScope);
  if (!conflicting)
    record(history.atomic, storage, lane, instruction);
  return conflicting;
}

} // namespace spvrt::simulate
