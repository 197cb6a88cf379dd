// Barriers and atomics.

#include "run/simulate/Machine.h"

#include <algorithm>

namespace spvrt::simulate {
namespace {

using enum spv::Op;
using Semantics = spv::MemorySemanticsMask;

constexpr uint64_t kWorkPerAtomic = 16;

bool has(uint64_t semantics, Semantics bits) { return (semantics & uint32_t(bits)) != 0; }

Races::Scope scopeOf(uint64_t scope) {
  // clang-format off
  switch (spv::Scope(scope)) {
  case spv::Scope::Invocation: return Races::Scope::Invocation;
  case spv::Scope::Subgroup: return Races::Scope::Subgroup;
  case spv::Scope::Workgroup: return Races::Scope::Workgroup;
  default: return Races::Scope::Device;
  }
  // clang-format on
}

} // namespace

void Machine::fence(uint64_t scope, uint64_t semantics, bool releases, bool acquires) {
  constexpr Semantics kBoth = Semantics::AcquireRelease | Semantics::SequentiallyConsistent;
  for (auto [bit, storage] : {std::pair(Semantics::UniformMemory, Races::Buffers),
                              std::pair(Semantics::WorkgroupMemory, Races::Workgroup),
                              std::pair(Semantics::ImageMemory, Races::Images)}) {
    if (has(semantics, bit) && releases && has(semantics, Semantics::Release | kBoth))
      races->release(storage, scopeOf(scope), active);
    if (has(semantics, bit) && acquires && has(semantics, Semantics::Acquire | kBoth))
      races->acquire(storage, scopeOf(scope), active);
  }
}

void Machine::synchronize(Value value, const binary::Instruction &instruction) {
  const Operation &call = program.operations[value];
  spv::Op opcode = program.calls[call.index].opcode;
  instruction.has(binary::Trait::Atomic) ? atomic(value, opcode) : barrier(call, opcode);
}

void Machine::barrier(const Operation &call, spv::Op opcode) {
  bool waits = opcode == OpControlBarrier;
  uint64_t scope = get(operand(call, waits), 0), semantics = get(operand(call, waits + 1), 0);
  fence(scope, semantics, true, !waits);
  if (!waits)
    return;
  Races::Scope waiting = std::min(scopeOf(get(operand(call, 0), 0)), Races::Scope::Workgroup);
  if (waiting == Races::Scope::Workgroup && active.size() != lanes)
    report(Kind::UndefinedResult, "only some invocations of a workgroup reach a barrier",
           call.instruction);
  races->meet(waiting, active);
  fence(scope, semantics, false, true);
}

bool Machine::isUsed(Value value) {
  if (usedValues.empty()) {
    usedValues.resize(program.operations.size());
    for (Value operand : program.operands)
      usedValues[operand] = true;
    for (const scalar::Block &block : program.blocks) {
      if (block.condition != scalar::kNone)
        usedValues[block.condition] = true;
      for (const scalar::Edge &edge : block.edges)
        for (auto [cell, moved] : edge.moves)
          usedValues[moved] = true;
    }
  }
  return usedValues[value] || program.operations[value].escape != scalar::kNone;
}

void Machine::atomic(Value value, spv::Op opcode) {
  const Operation &call = program.operations[value],
                  &address = program.operations[program.operandsOf(call)[0]];
  size_t given = opcode == OpAtomicCompareExchange ? 4 : 3;
  scalar::Width width =
      program.operations[opcode == OpAtomicStore ? program.operandsOf(call)[given] : value + 1]
          .width;
  uint32_t size = width / 8;
  uint64_t scope = get(operand(call, 1), 0), semantics = get(operand(call, 2), 0);
  bool isOfTexel = address.op != scalar::Op::Address;
  for (size_t index = 0; index < (isOfTexel ? 0 : 2); ++index)
    observe(operand(address, index), "an address", call.instruction);
  busy |= mask;
  result->hasAtomics = true;
  result->work += kWorkPerAtomic * active.size();
  bool delays = dispatch->conditions.schedule == plan::kDelayingSchedule;
  bool canWait = delays && opcode != OpAtomicCompareExchange &&
                 (opcode == OpAtomicStore || !isUsed(value + 1));
  fence(scope, semantics, true, false);
  races->signal(opcode != OpAtomicStore, opcode != OpAtomicLoad, active);

  std::vector<uint32_t> order = active;
  if (uint32_t schedule = dispatch->conditions.schedule; schedule == 1)
    std::ranges::reverse(order);
  else
    for (size_t count = order.size(); schedule != 0 && count > 1; --count)
      std::swap(order[count - 1], order[random() % count]);
  for (uint32_t lane : order) {
    RegionOffset place =
        isOfTexel ? locateTexel(get(operand(call, 0), lane), size) : locate(address, lane, size);
    Loaded found = place.region ? peek(place, size, call.instruction)
                                : Loaded(0, isOfTexel ? address.instruction : 0);
    Grains *grains = place.region ? place.region->grains : nullptr;
    Delays *delayed = nullptr;
    if (delays && grains) {
      Grains::Grain &grain = grains->at(place.region->start + place.offset);
      delayed = &(place.region->owner ? sharedDelays : bufferDelays)[&grain];
      found = delayed->read(*races, place.region->storage, lane, found, grain.history);
    }
    auto [old, poison] = found;
    if (opcode != OpAtomicStore)
      put(partOf(value, 0), lane, old, poison);
    bool writes = opcode != OpAtomicLoad &&
                  (opcode != OpAtomicCompareExchange || old == get(operand(call, 5), lane));
    result->usesAtomics |= grains && !place.region->owner;
    for (uint32_t byte = 0; grains && byte < size; byte += grains->size()) {
      Races::History &history = grains->at(place.region->start + place.offset + byte).history;
      if (const Races::Mark *conflicting = races->atomic(history, place.region->storage, lane,
                                                         call.instruction, scopeOf(scope), writes))
        reportRace(conflicting == &history.atomic ? nullptr : "atomically accesses", history,
                   *conflicting, call.instruction);
    }
    if (!writes || !grains)
      continue;
    Update update{opcode,
                  width,
                  {get(operand(call, given), lane), operand(call, given).poisonAt(lane)},
                  lane,
                  races->now()};
    auto [bits, origin] = delayed ? delayed->write(update, canWait) : update.applyTo(found);
    poke(place, size, bits, origin);
  }
  fence(scope, semantics, false, true);
}

} // namespace spvrt::simulate
