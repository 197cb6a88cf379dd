// Loads and stores.

#include "run/simulate/Machine.h"
#include "support/Format.h"

#include <algorithm>
#include <cstring>

namespace spvrt::simulate {
namespace {

using scalar::Memory;
using scalar::Op;

/// Far more than any device has.
constexpr uint64_t kMostSharedBytes = 1 << 20;
/// No buffer grows beyond this.
constexpr uint64_t kMostNeededBytes = 1 << 30;

/// Loads the word at each offset that counts. Returns false if one lies beyond the end.
bool gather(std::span<const std::byte> bytes, const uint32_t *offsets, size_t count,
            const uint32_t *counts, bool allCount, uint32_t *__restrict words) {
  uint32_t last = std::min<size_t>(bytes.size() - 4, UINT32_MAX), isBeyond = 0,
           always = allCount ? ~0U : 0;
  for (size_t lane = 0; lane < count; ++lane) {
    words[lane] = offsets[lane] & (counts[lane] | always);
    isBeyond |= words[lane] > last;
  }
  for (size_t lane = 0; lane < count && isBeyond == 0; ++lane)
    std::memcpy(words + lane, bytes.data() + words[lane], 4);
  return isBeyond == 0;
}

} // namespace

Machine::RegionOffset Machine::locate(Region &region, uint64_t offset, uint32_t size,
                                      uint32_t instruction) {
  if (offset + size <= region.bytes.size() && offset <= region.bytes.size())
    return {&region, offset};
  if (region.owner && offset < kMostSharedBytes) {
    region.owner->resize(2 * (offset + size));
    region.bytes = *region.owner;
    return {&region, offset};
  }
  // The launch is run again once its buffers are long enough, so what else it needs is of interest.
  if (!result->profile.neededBytes.contains(region.resource))
    stop(Kind::OutOfBounds,
         formatted("an access lies beyond the end of {}", kernel.nameOfTarget(instruction)),
         instruction);
  return {};
}

Machine::RegionOffset Machine::locate(const Operation &address, uint32_t lane, uint32_t size) {
  uint64_t element = get(operand(address, 0), lane), offset = get(operand(address, 1), lane);
  if (program.memories[address.index].kind == Memory::Kind::Addressed) {
    if (size != 0 && offset % size != 0 && objectOf(offset) < regions[address.index].size())
      stop(Kind::OutOfBounds, "an address is not aligned as its access declares",
           address.instruction);
    element = objectOf(offset);
    offset = offsetOf(offset);
  }
  std::vector<Region> &own = regions[address.index];
  if (element >= own.size() || (own[element].resource == plan::kNone && !own[element].owner))
    stop(Kind::OutOfBounds, "an address points into no buffer", address.instruction);
  return locate(own[element], offset, size, address.instruction);
}

Loaded Machine::peek(RegionOffset place, uint32_t size, uint32_t instruction) const {
  auto &[region, offset] = place;
  Loaded loaded{};
  std::memcpy(&loaded.first, &region->bytes[offset], size);
  for (uint32_t byte = 0; region->grains && byte < size; byte += region->grains->size()) {
    const Grains::Grain &grain = region->grains->at(region->start + offset + byte);
    if (region->owner && !races->isWrittenHere(grain.history)) {
      loaded.first &= scalar::maskOf(8 * byte);
      loaded.second = region->isZeroed ? loaded.second : instruction;
    } else if (grain.poison != 0) {
      loaded.second = grain.poison;
    }
  }
  return loaded;
}

void Machine::poke(RegionOffset place, uint32_t size, uint64_t bits, uint32_t poison) {
  auto &[region, offset] = place;
  if (poison == 0)
    std::memcpy(&region->bytes[offset], &bits, size);
  region->grains->hasPoison |= poison != 0;
  for (uint32_t byte = 0; region->grains->hasPoison && byte < size; byte += region->grains->size())
    region->grains->at(region->start + offset + byte).poison = poison;
}

void Machine::reportRace(const char *own, const Races::History &history,
                         const Races::Mark &conflicting, uint32_t instruction) {
  if (result->profile.has(Kind::Race))
    return;
  std::string name = kernel.nameOfTarget(instruction);
  const char *other = &conflicting == &history.read    ? "reads it"
                      : &conflicting == &history.write ? "writes it"
                                                       : "accesses it atomically";
  report(Kind::Race,
         "there is a data race: " +
             (own ? formatted("an invocation {} a word of {} while another {}", own, name, other)
              : &conflicting == &history.write
                  ? "two invocations write different values to one word of " + name
                  : formatted("two invocations access a word of {} by atomics whose scope does not "
                              "hold both",
                              name)),
         instruction, conflicting.instruction);
  if (auto race = result->profile.faults.find(Kind::Race); race != result->profile.faults.end())
    race->second.isOfTwoStores = !own && &conflicting == &history.write;
}

Loaded Machine::load(RegionOffset place, uint32_t size, uint32_t lane, uint32_t instruction) {
  auto &[region, offset] = place;
  if (!region)
    return {};
  for (uint32_t byte = 0; region->grains && byte < size; byte += region->grains->size()) {
    Races::History &history = region->grains->at(region->start + offset + byte).history;
    if (const Races::Mark *conflicting = races->read(history, region->storage, lane, instruction))
      reportRace("reads", history, *conflicting, instruction);
  }
  return peek(place, size, instruction);
}

void Machine::store(RegionOffset place, uint32_t size, uint64_t bits, uint32_t poison,
                    uint32_t lane, uint32_t instruction) {
  auto &[region, offset] = place;
  if (!region)
    return;
  if (!region->grains)
    stop(Kind::OutOfBounds,
         formatted("{} is written, and may only be read", kernel.nameOfTarget(instruction)),
         instruction);
  bool changesNothing = poison != 0 || std::memcmp(&region->bytes[offset], &bits, size) == 0;
  for (uint32_t byte = 0; byte < size; byte += region->grains->size()) {
    Grains::Grain &grain = region->grains->at(region->start + offset + byte);
    Races::History &history = grain.history;
    if (const Races::Mark *conflicting =
            races->write(history, region->storage, lane, instruction,
                         changesNothing && (grain.poison != 0) == (poison != 0)))
      reportRace(conflicting == &history.write ? nullptr : "writes", history, *conflicting,
                 instruction);
  }
  poke(place, size, bits, poison);
}

/// The region that all lanes access, if they access whole words and it holds no poison.
Region *Machine::findPlainRegion(const Operation &address) {
  Register &element = operand(address, 0);
  if (address.immediate != 4 || !element.isUniform || operand(address, 1).isWide ||
      get(element, 0) >= regions[address.index].size())
    return nullptr;
  Region &region = regions[address.index][get(element, 0)];
  bool isPlain = !region.grains || (region.grains->size() == 4 && !region.grains->hasPoison);
  return isPlain && region.bytes.size() >= 4 ? &region : nullptr;
}

/// For words that are all there and race with nothing. It may give up halfway, since recording a
/// read twice does no harm.
bool Machine::loadQuickly(const Operation &load, const Operation &address, Register &own) {
  if (!findPlainRegion(address))
    return false;
  const Region &region = *findPlainRegion(address);
  const Register &offsets = operand(address, 1);
  // Of the lanes that read one word, races know only the first and the last.
  std::array ends{active.front(), active.back()};
  Lanes readers = offsets.isUniform ? Lanes(ends) : active;
  const uint32_t *from = offsets.words;
  size_t step = offsets.isUniform ? 0 : 1;
  if (!gather(region.bytes, from, offsets.isUniform ? 1 : lanes, isActive.data(), offsets.isUniform,
              own.words))
    return false;
  if (Grains *grains = region.grains) {
    Races::Reader reader(*races, region.storage, load.instruction, region.owner != nullptr);
    Grains::Cursor cursor(*grains);
    for (uint32_t start = region.start; uint32_t lane : readers)
      if (!reader.read(cursor.byIndex((start + from[lane * step]) / 4).history, lane))
        return false;
  }
  if (offsets.isUniform)
    makeUniform(own, *own.words);
  return true;
}

/// The same for a store. It gives up only before it has begun.
bool Machine::storeQuickly(const Operation &store, const Operation &address) {
  Region *region = findPlainRegion(address);
  if (!region || !region->grains)
    return false;
  const uint32_t *offsets = spread(operand(address, 1)), *values = spread(operand(store, 1));
  if (std::ranges::any_of(active,
                          [&](uint32_t lane) { return offsets[lane] > region->bytes.size() - 4; }))
    return false;
  for (uint32_t lane : active) {
    std::byte *target = &region->bytes[offsets[lane]];
    Races::History &history = region->grains->at(region->start + offsets[lane]).history;
    bool changesNothing = std::memcmp(target, values + lane, 4) == 0;
    if (const Races::Mark *conflicting =
            races->write(history, region->storage, lane, store.instruction, changesNothing))
      reportRace(conflicting == &history.write ? nullptr : "writes", history, *conflicting,
                 store.instruction);
    std::memcpy(target, values + lane, 4);
  }
  return true;
}

void Machine::accessMemory(Value value) {
  const Operation &operation = program.operations[value],
                  &address = program.operations[program.operandsOf(operation)[0]];
  auto size = static_cast<uint32_t>(address.immediate);
  // The harness has added a store to the buffer that captures a mesh shader's outputs.
  if (operation.op == Op::Store && kernel.entry.isMesh() &&
      program.memories[address.index].kind == Memory::Kind::Shared)
    return;
  if (operation.op == Op::Length && operation.immediate == 0)
    return makeUniform(registers[value], regions[address.index].size());
  for (size_t index : {0, 1})
    observe(operand(address, index), "an address", address.instruction);
  bool isUniform = operand(address, 0).isUniform && operand(address, 1).isUniform;
  result->work += isUniform ? 0 : 4 * active.size();
  if (operation.op == Op::Store ||
      (operation.op == Op::Load &&
       program.operations[program.operandsOf(address)[1]].op != Op::Constant))
    busy |= mask;
  if (operation.op == Op::Store) {
    const Register &stored = operand(operation, 1);
    if (size == 4 && stored.poison.empty() && storeQuickly(operation, address))
      return;

    for (uint32_t lane : active)
      store(locate(address, lane, size), size, get(stored, lane), stored.poisonAt(lane), lane,
            operation.instruction);
    return;
  }
  Register &own = fresh(value);
  if (operation.op == Op::Load && operation.width == 32 && loadQuickly(operation, address, own))
    return;
  std::array ends{active.front(), active.back()};
  Loaded loaded;
  for (uint32_t lane : isUniform ? Lanes(ends) : active) {
    RegionOffset place = locate(address, lane, size);
    if (operation.op == Op::Load)
      loaded = load(place, size, lane, operation.instruction);
    else if (place.region)
      loaded = {(place.region->bytes.size() - place.offset) / operation.immediate, 0};
    put(own, lane, operation.width == 1 ? loaded.first != 0 : loaded.first, loaded.second);
  }
  if (isUniform)
    makeUniform(own, get(own, ends[0]), loaded.second);
}

void Machine::check(const Operation &requirement) {
  using enum scalar::Requirement;
  auto kind = scalar::Requirement(requirement.index);
  Register &holds = operand(requirement, 0);
  if (kind == InBounds || kind == Aligned)
    observe(holds, "an address", requirement.instruction);
  if (holds.isUniform ? get(holds, 0) != 0 : !anyActive(holds.words, true))
    return;
  if (kind == Assumed)
    return report(Kind::UndefinedResult, "what OpAssumeTrueKHR assumes is false",
                  requirement.instruction);
  // The result is poison, which matters once it is used.
  if (kind != InBounds && kind != Aligned) {
    result->mayDifferOnDevice = true;
    return;
  }
  const Operation &test = program.operations[program.operandsOf(requirement)[0]];
  const Operation &length =
      test.operandCount == 2 ? program.operations[program.operandsOf(test)[1]] : test;
  if (length.op != Op::Length || length.immediate == 0 ||
      program.memories[program.operations[program.operandsOf(length)[0]].index].kind ==
          Memory::Kind::Constant ||
      result->profile.has(Kind::UndefinedResult))
    stop(Kind::OutOfBounds,
         kind == Aligned ? "an address is not aligned as its access declares"
                         : formatted("an index into {} is out of range",
                                     kernel.nameOfTarget(requirement.instruction)),
         requirement.instruction);
  plan::Profile &profile = result->profile;
  for (uint32_t lane : active) {
    auto [region, offset] = get(holds, lane) == 0
                                ? locate(program.operations[program.operandsOf(length)[0]], lane, 0)
                                : RegionOffset{};
    if (!region)
      continue;
    uint64_t needed = std::min(
        offset + (std::min(get(operand(test, 0), lane), kMostNeededBytes) + 1) * length.immediate,
        kMostNeededBytes);
    if (needed > profile.neededBytes[region->resource] &&
        (!dispatch->conditions.watch || dispatch->conditions.watch->resource == region->resource))
      profile.overrunAt = kernel.originOf(requirement.instruction);
    profile.neededBytes[region->resource] = std::max(profile.neededBytes[region->resource], needed);
    if (needed == kMostNeededBytes)
      throw Stop();
  }
}

} // namespace spvrt::simulate
