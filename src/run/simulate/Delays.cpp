#include "run/simulate/Delays.h"

#include "model/scalar/Operations.h"

namespace spvrt::simulate {
namespace {

using enum scalar::Arithmetic;
using enum spv::Op;

/// A few are enough to show that the order matters.
constexpr size_t kMostWaiting = 4;

uint64_t combine(spv::Op opcode, scalar::Width width, uint64_t old, uint64_t given) {
  std::array<scalar::Number, 2> both{{{width, old}, {width, given}}};
  auto apply = [&](scalar::Arithmetic op) { return scalar::evaluate(op, width, both); };
  // clang-format off
  switch (opcode) {
  case OpAtomicIAdd: return apply(Add);
  case OpAtomicAnd: return apply(And);
  case OpAtomicOr: return apply(Or);
  case OpAtomicXor: return apply(Xor);
  case OpAtomicUMin: return std::min(old, given);
  case OpAtomicUMax: return std::max(old, given);
  case OpAtomicSMin: return apply(SLess) ? old : given;
  case OpAtomicSMax: return apply(SLess) ? given : old;
  case OpAtomicFAddEXT: return apply(FAdd);
  case OpAtomicFMinEXT: return apply(NMin);
  case OpAtomicFMaxEXT: return apply(NMax);
  default: return given;
  }
  // clang-format on
}

} // namespace

Loaded Update::applyTo(Loaded old) const {
  bool replaces = opcode == OpAtomicStore || opcode == OpAtomicExchange;
  return {combine(opcode, width, old.first, given.first),
          old.second && !replaces ? old.second : given.second};
}

Loaded Delays::read(const Races &races, Races::Storage storage, uint32_t lane, Loaded stored,
                    const Races::History &history) {
  if (waiting.empty() || history.changed > time) {
    waiting.clear();
    return base = stored;
  }
  // All up to the last that must come first keep their order.
  auto end = waiting.end();
  while (end != waiting.begin() && !races.isBefore(end[-1].time, end[-1].lane, storage, lane))
    --end;
  for (auto each = waiting.begin(); each != end; ++each)
    base = each->applyTo(base);
  waiting.erase(waiting.begin(), end);
  return base;
}

Loaded Delays::write(const Update &update, bool canWait) {
  time = update.time;
  // Updates of one kind mostly commute, so it is the others that overtake.
  if (canWait && waiting.size() < kMostWaiting &&
      (waiting.empty() || waiting.back().opcode == update.opcode))
    waiting.push_back(update);
  else
    base = update.applyTo(base);
  Loaded all = base;
  for (const Update &each : waiting)
    all = each.applyTo(all);
  return all;
}

} // namespace spvrt::simulate
