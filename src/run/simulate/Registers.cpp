// Registers, cells and built-ins.

#include "run/simulate/Machine.h"

#include <algorithm>

namespace spvrt::simulate {

using scalar::Op;
using spv::BuiltIn;

void Machine::makeUniform(Register &to, uint64_t bits, uint32_t poison) const {
  to.poison.clear();
  put(to, 0, bits);
  to.isUniform = true;
  to.isSpread = false;
  if (poison != 0)
    to.poison.assign(lanes, poison);
}

const uint32_t *Machine::spread(Register &own) const {
  if (own.isUniform && !std::exchange(own.isSpread, true))
    for (uint32_t *half = own.words; half < own.words + (own.isWide ? 2 * lanes : lanes);
         half += lanes)
      std::fill_n(half + 1, lanes - 1, uint32_t{*half});
  return own.words;
}

bool Machine::anyActive(const uint32_t *own, bool isZero) const {
  uint32_t any = 0, flip = isZero ? 0 : ~0U;
  const uint32_t *counts = isActive.data();
  for (size_t lane = 0, count = lanes; lane < count; ++lane)
    any |= ((own[lane] == 0 ? ~0U : 0) ^ flip) & counts[lane];
  return any != 0;
}

void Machine::copy(Register &to, const Register &from) const {
  if (from.isUniform)
    makeUniform(to, get(from, 0));
  else
    std::copy_n(from.words, to.isWide ? 2 * lanes : lanes, to.words);
  to.isUniform = from.isUniform;
  // Lanes that are not active have often left their variables unwritten.
  if (!from.poison.empty() && anyActive(from.poison.data()))
    to.poison = from.poison;
  else
    to.poison.clear();
}

void Machine::assign(Register &to, Register &from) {
  if (active.size() == lanes)
    return copy(to, from);
  auto blend = [&](uint32_t *target, const uint32_t *source) {
    for (size_t lane = 0, count = lanes; lane < count; ++lane)
      target[lane] =
          (source ? source[lane] & isActive[lane] : 0) | (target[lane] & ~isActive[lane]);
  };
  // A lane whose value is undefined may as well have that of the others.
  bool hidesOld = !to.poison.empty();
  for (size_t lane = 0; hidesOld && from.isUniform && lane < lanes; ++lane)
    hidesOld = (to.poison[lane] | isActive[lane]) != 0;
  if (from.isUniform && (hidesOld || (to.isUniform && get(to, 0) == get(from, 0)))) {
    std::vector<uint32_t> poison = std::move(to.poison);
    makeUniform(to, get(from, 0));
    to.poison = std::move(poison);
  } else {
    spread(to);
    to.isUniform = false;
    blend(to.words, spread(from));
    if (to.isWide)
      blend(to.words + lanes, from.words + lanes);
  }
  if (to.poison.empty() && from.poison.empty())
    return;
  to.poison.resize(lanes);
  blend(to.poison.data(), from.poison.empty() ? nullptr : from.poison.data());
}

void Machine::accessCell(Value value) {
  const Operation &operation = program.operations[value];
  bool isSet = operation.op == Op::Set, isUniform = true;
  size_t indices = operation.operandCount / 3 * size_t{3};
  // A Require has reported an index that is out of range.
  auto cellOf = [&](uint32_t lane) -> Register & {
    uint64_t cell = operation.index;
    for (size_t at = 0; at < indices; at += 3)
      if (uint64_t index = get(operand(operation, at), lane);
          index < get(operand(operation, at + 2), 0))
        cell += index * get(operand(operation, at + 1), 0);
    return cells.at(cell);
  };
  for (size_t at = 0; at < indices; at += 3)
    isUniform &= operand(operation, at).isUniform;
  Register &own = isSet ? operand(operation, indices) : fresh(value);
  if (isUniform)
    isSet ? assign(cellOf(0), own) : copy(own, cellOf(0));
  else
    result->work += 8 * active.size();
  for (uint32_t lane : isUniform ? Lanes() : active) {
    Register &cell = cellOf(lane);
    if (isSet) {
      spread(cell);
      cell.isUniform = false;
    }
    isSet ? put(cell, lane, get(own, lane), own.poisonAt(lane))
          : put(own, lane, get(cell, lane), cell.poisonAt(lane));
  }
  if (!isSet)
    std::ranges::replace(own.poison, kUnwritten, operation.instruction);
}

void Machine::forget(Value value) {
  const Operation &operation = program.operations[value];
  // The lanes that are not active are not in the function, and so need its variables no more.
  for (uint32_t cell = operation.index; cell < operation.index + operation.immediate; ++cell)
    makeUniform(cells[cell], 0, kUnwritten);
  result->work += operation.immediate * lanes;
}

bool isOfSubgroups(BuiltIn builtIn) {
  return builtIn == BuiltIn::SubgroupSize || builtIn == BuiltIn::NumSubgroups ||
         builtIn == BuiltIn::SubgroupId || builtIn == BuiltIn::SubgroupLocalInvocationId ||
         (builtIn >= BuiltIn::SubgroupEqMask && builtIn <= BuiltIn::SubgroupLtMask);
}

bool Machine::knows(BuiltIn builtIn) {
  return (builtIn >= BuiltIn::NumWorkgroups && builtIn <= BuiltIn::LocalInvocationIndex) ||
         isOfSubgroups(builtIn) || builtIn == BuiltIn::DeviceIndex ||
         builtIn == BuiltIn::ViewIndex || builtIn == BuiltIn::DrawIndex;
}

void Machine::readBuiltIn(Value value) {
  const Operation &input = program.operations[value];
  BuiltIn builtIn = builtInOf(input);
  uint32_t component = std::bit_cast<scalar::StageKey>(input.immediate).component,
           axis = component % 3;
  const std::array<uint32_t, 3> &size = kernel.size;
  auto uniform = [&](uint64_t bits) { makeUniform(registers[value], bits); };
  auto each = [&](auto bitsOf) {
    Register &own = fresh(value);
    for (uint32_t lane = 0; lane < lanes; ++lane)
      put(own, lane, bitsOf(lane));
  };
  auto ids = [&](uint32_t first) {
    uint32_t run = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1], id = 0, left = run;
    if (size[axis] == 1)
      return uniform(first);
    each([&](uint32_t) {
      if (left-- == 0) {
        left = run - 1;
        id = id + 1 == size[axis] ? 0 : id + 1;
      }
      return first + id;
    });
  };
  // clang-format off
  switch (builtIn) {
  case BuiltIn::NumWorkgroups: return uniform(dispatch->step.arguments[axis]);
  case BuiltIn::WorkgroupSize: return uniform(size[axis]);
  case BuiltIn::WorkgroupId: return uniform(group[axis]);
  case BuiltIn::LocalInvocationId: return ids(0);
  case BuiltIn::GlobalInvocationId: return ids(group[axis] * size[axis]);
  case BuiltIn::LocalInvocationIndex: return each([](uint32_t lane) { return lane; });
  case BuiltIn::SubgroupSize: return uniform(subgroupSize);
  case BuiltIn::NumSubgroups: return uniform((lanes + subgroupSize - 1) / subgroupSize);
  case BuiltIn::SubgroupId: return each([&](uint32_t lane) { return lane / subgroupSize; });
  case BuiltIn::SubgroupLocalInvocationId: return each([&](uint32_t lane) { return lane % subgroupSize; });
  case BuiltIn::DrawIndex: return uniform(dispatch->step.drawIndex);
  case BuiltIn::DeviceIndex: case BuiltIn::ViewIndex: return uniform(0);
  default: break;
  }
  // clang-format on
  each([&](uint32_t lane) {
    uint64_t bits = 0;
    for (uint32_t bit = 0, own = lane % subgroupSize, other = component * input.width;
         bit < input.width && other < subgroupSize; ++bit, ++other) {
      std::array holds{other == own, other >= own, other > own, other <= own, other < own};
      bits |= uint64_t{holds[uint32_t(builtIn) - uint32_t(BuiltIn::SubgroupEqMask)]} << bit;
    }
    return bits;
  });
}

} // namespace spvrt::simulate
