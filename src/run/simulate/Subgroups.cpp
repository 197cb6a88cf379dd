// Subgroup operations. A subgroup is a run of lanes, so its size is only a setting.

#include "run/simulate/Machine.h"

#include <algorithm>
#include <cmath>

namespace spvrt::simulate {
namespace {

using enum scalar::Arithmetic;
using enum spv::Op;
using spv::GroupOperation;

/// One step of a reduction.
uint64_t combine(spv::Op opcode, scalar::Width width, uint64_t a, uint64_t b) {
  std::array<scalar::Number, 2> both{{{width, a}, {width, b}}};
  // In the order of the opcodes. A comparison stands for the minimum and then the maximum.
  constexpr std::array kOps{Add,   FAdd, Mul, FMul, SLess, ULess, NMin, SLess,
                            ULess, NMax, And, Or,   Xor,   And,   Or,   Xor};
  scalar::Arithmetic op = kOps[uint32_t(opcode) - uint32_t(OpGroupNonUniformIAdd)];
  uint64_t result = scalar::evaluate(op, width, both);
  return op != SLess && op != ULess                          ? result
         : (result != 0) == (opcode < OpGroupNonUniformSMax) ? a
                                                             : b;
}

uint64_t identityOf(spv::Op opcode, scalar::Width width) {
  // clang-format off
  switch (opcode) {
  case OpGroupNonUniformIMul: return 1;
  case OpGroupNonUniformFMul: return scalar::fromDouble(1, width);
  case OpGroupNonUniformSMin: return scalar::signBitOf(width) - 1;
  case OpGroupNonUniformSMax: return scalar::signBitOf(width);
  case OpGroupNonUniformFMin: return scalar::fromDouble(HUGE_VAL, width);
  case OpGroupNonUniformFMax: return scalar::fromDouble(-HUGE_VAL, width);
  case OpGroupNonUniformUMin: case OpGroupNonUniformBitwiseAnd: case OpGroupNonUniformLogicalAnd: return scalar::maskOf(width);
  default: return 0;
  }
  // clang-format on
}

/// The lane of its subgroup that `own` reads.
uint64_t sourceOf(spv::Op opcode, uint64_t own, uint64_t given) {
  // clang-format off
  switch (opcode) {
  case OpGroupNonUniformShuffleXor: return own ^ given;
  case OpGroupNonUniformShuffleUp: return own - given;
  case OpGroupNonUniformShuffleDown: return own + given;
  case OpGroupNonUniformQuadBroadcast: return given < 4 ? (own & ~uint64_t{3}) + given : UINT32_MAX;
  case OpGroupNonUniformQuadSwap: return own ^ (given + 1);
  default: return given;
  }
  // clang-format on
}

} // namespace

bool Machine::knowsSubgroup(spv::Op opcode) {
  return opcode >= OpGroupNonUniformElect && opcode <= OpGroupNonUniformQuadSwap;
}

void Machine::subgroup(Value value, const binary::Instruction &instruction) {
  const Operation &call = program.operations[value];
  spv::Op opcode = instruction.opcode();
  uint32_t size = subgroupSize, parts = countParts(value);
  bool reduces = opcode >= OpGroupNonUniformIAdd && opcode <= OpGroupNonUniformLogicalXor;
  auto how = GroupOperation(
      reduces || opcode == OpGroupNonUniformBallotBitCount ? instruction.operand(1) : 0);
  if (how > GroupOperation::ClusteredReduce)
    throw model::Unsupported("partitioned subgroup operations are not simulated");
  // The scope comes first, then the scalars of the value, and then any lane or size.
  auto argument = [&](size_t index) -> Register & { return operand(call, 1 + index); };
  uint64_t cluster = how == GroupOperation::ClusteredReduce
                         ? std::clamp<uint64_t>(get(argument(parts), 0), 1, size)
                         : size;

  for (auto begin = active.begin(), end = begin; begin != active.end(); begin = end) {
    end = std::find_if(begin, active.end(),
                       [&](uint32_t lane) { return lane / cluster != *begin / cluster; });
    std::span<const uint32_t> members(begin, end);
    uint32_t base = *begin / size * size;
    auto poisonOf = [&](size_t index) {
      uint32_t origin = 0;
      for (uint32_t lane : members)
        origin = std::max(origin, argument(index).poisonAt(lane));
      return origin;
    };
    auto giveAll = [&](uint32_t part, uint64_t bits, uint32_t poison) {
      for (uint32_t lane : members)
        put(partOf(value, part), lane, bits, poison);
    };
    for (uint32_t part = 0; part < parts; ++part) {
      Register &own = partOf(value, part);
      scalar::Width width = program.operations[value + 1 + part].width;
      if (reduces) {
        uint64_t total = identityOf(opcode, width);
        uint32_t poison = 0;
        for (uint32_t lane : members) {
          if (how == GroupOperation::ExclusiveScan)
            put(own, lane, total, poison);
          total = lane == *begin ? get(argument(part), lane)
                                 : combine(opcode, width, total, get(argument(part), lane));
          poison = std::max(poison, argument(part).poisonAt(lane));
          if (how == GroupOperation::InclusiveScan)
            put(own, lane, total, poison);
        }
        if (how == GroupOperation::Reduce || how == GroupOperation::ClusteredReduce)
          giveAll(part, total, poison);
      } else if (opcode == OpGroupNonUniformElect) {
        giveAll(0, 0, 0);
        put(own, *begin, 1);
      } else if (opcode == OpGroupNonUniformAll || opcode == OpGroupNonUniformAny) {
        size_t count =
            std::ranges::count_if(members, [&](uint32_t lane) { return get(argument(0), lane); });
        giveAll(0, opcode == OpGroupNonUniformAll ? count == members.size() : count != 0,
                poisonOf(0));
      } else if (opcode == OpGroupNonUniformAllEqual) {
        model::Id type = kernel.module[instruction.operand(1)].type,
                  component = kernel.module.component(type);
        model::Scalar number = kernel.module.scalar(component);
        bool areEqual = true;
        for (uint32_t index = 0; index < (component == type ? 1 : kernel.module.length(type));
             ++index)
          for (uint32_t lane : members) {
            uint64_t a = get(argument(index), lane), b = get(argument(index), *begin);
            areEqual &= number.isFloat() ? number.toNumber(a) == number.toNumber(b) : a == b;
          }
        giveAll(0, areEqual, poisonOf(0));
      } else if (opcode == OpGroupNonUniformBroadcastFirst) {
        giveAll(part, get(argument(part), *begin), argument(part).poisonAt(*begin));
      } else if (opcode == OpGroupNonUniformBallot) {
        uint64_t bits = 0;
        for (uint32_t lane : members)
          bits |= (lane - base) / 32 == part ? get(argument(0), lane) << (lane - base) % 32 : 0;
        giveAll(part, bits, poisonOf(0));
      } else if (opcode >= OpGroupNonUniformInverseBallot &&
                 opcode <= OpGroupNonUniformBallotFindMSB) {
        for (uint32_t lane : members) {
          uint32_t last = how == GroupOperation::Reduce
                              ? size
                              : lane - base + (how == GroupOperation::InclusiveScan);
          std::vector<uint64_t> set;
          for (uint32_t bit = 0; bit < last; ++bit)
            if ((get(argument(bit / 32), lane) >> bit % 32 & 1) != 0)
              set.push_back(bit);
          uint64_t wanted =
              opcode == OpGroupNonUniformBallotBitExtract ? get(argument(4), lane) : lane - base;
          bool finds = opcode >= OpGroupNonUniformBallotFindLSB,
               isUndefined = finds ? set.empty() : wanted >= size;
          uint64_t bits = opcode == OpGroupNonUniformBallotBitCount
                              ? set.size()
                              : std::ranges::count(set, wanted);
          if (finds && !set.empty())
            bits = opcode == OpGroupNonUniformBallotFindLSB ? set.front() : set.back();
          put(own, lane, bits, isUndefined ? call.instruction : argument(0).poisonAt(lane));
        }
      } else {
        for (uint32_t lane : members)
          if (uint64_t source = sourceOf(opcode, lane - base, get(argument(parts), lane));
              source < size && base + source < lanes && mask[base + source])
            put(own, lane, get(argument(part), base + source),
                std::max(argument(part).poisonAt(base + source), argument(parts).poisonAt(lane)));
          else
            put(own, lane, 0, call.instruction);
      }
    }
  }
}

} // namespace spvrt::simulate
