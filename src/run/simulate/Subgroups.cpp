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

/// QuadAllKHR and QuadAnyKHR, which the oldest supported headers lack.
constexpr spv::Op kQuadAll{5110}, kQuadAny{5111};

/// The instruction of the core that does the same.
spv::Op modernOf(spv::Op opcode) {
  constexpr std::array kReductions{
      OpGroupNonUniformIAdd, OpGroupNonUniformFAdd, OpGroupNonUniformFMin, OpGroupNonUniformUMin,
      OpGroupNonUniformSMin, OpGroupNonUniformFMax, OpGroupNonUniformUMax, OpGroupNonUniformSMax};
  for (spv::Op first : {OpGroupIAdd, OpGroupIAddNonUniformAMD})
    if (uint32_t index = uint32_t(opcode) - uint32_t(first); index < kReductions.size())
      return kReductions[index];
  if (opcode == kQuadAll || opcode == kQuadAny)
    return opcode == kQuadAll ? OpGroupNonUniformAll : OpGroupNonUniformAny;
  // clang-format off
  switch (opcode) {
  case OpSubgroupBallotKHR: return OpGroupNonUniformBallot;
  case OpSubgroupFirstInvocationKHR: return OpGroupNonUniformBroadcastFirst;
  case OpSubgroupReadInvocationKHR: case OpGroupBroadcast: return OpGroupNonUniformBroadcast;
  case OpSubgroupAllKHR: case OpGroupAll: return OpGroupNonUniformAll;
  case OpSubgroupAnyKHR: case OpGroupAny: return OpGroupNonUniformAny;
  case OpSubgroupAllEqualKHR: return OpGroupNonUniformAllEqual;
  default: return opcode;
  }
  // clang-format on
}

bool hasScope(const binary::Instruction &instruction) {
  return instruction.operands[0].kind->name == "IdScope";
}

/// The lane of its subgroup that `own` reads.
uint64_t sourceOf(spv::Op opcode, uint64_t own, uint64_t given, uint64_t cluster) {
  // clang-format off
  switch (opcode) {
  case OpGroupNonUniformShuffleXor: return own ^ given;
  case OpGroupNonUniformShuffleUp: return own - given;
  case OpGroupNonUniformShuffleDown: return own + given;
  case OpGroupNonUniformQuadBroadcast: return given < 4 ? (own & ~uint64_t{3}) + given : UINT32_MAX;
  case OpGroupNonUniformQuadSwap: return own ^ (given + 1);
  case OpGroupNonUniformRotateKHR: return own / cluster * cluster + (own + given) % cluster;
  default: return given;
  }
  // clang-format on
}

} // namespace

bool Machine::knowsSubgroup(const Kernel &kernel, const binary::Instruction &instruction) {
  spv::Op opcode = modernOf(instruction.opcode());
  if ((opcode < OpGroupNonUniformElect || opcode > OpGroupNonUniformQuadSwap) &&
      opcode != OpGroupNonUniformRotateKHR && opcode != OpGroupNonUniformPartitionNV)
    return false;
  // A quad of two rows of a workgroup is no run of lanes.
  if (instruction.has(binary::Trait::QuadOperation) && kernel.quadPitch > 2)
    return false;
  return !hasScope(instruction) || std::ranges::equal(kernel.module.value(instruction.operand(0)),
                                                      std::array{uint64_t(spv::Scope::Subgroup)});
}

std::vector<Lanes> Machine::groupsOf(uint32_t size) const {
  std::vector<Lanes> groups;
  for (auto begin = active.begin(), end = begin; begin != active.end(); begin = end) {
    end = std::lower_bound(begin, active.end(), (*begin / size + 1) * size);
    groups.emplace_back(begin, end);
  }
  return groups;
}

void Machine::subgroup(Value value, const binary::Instruction &instruction) {
  spv::Op opcode = modernOf(instruction.opcode());
  bool reduces = opcode >= OpGroupNonUniformIAdd && opcode <= OpGroupNonUniformLogicalXor;
  size_t first = hasScope(instruction) ? 1 : 0;
  auto how = GroupOperation(
      reduces || opcode == OpGroupNonUniformBallotBitCount ? instruction.operand(first++) : 0);
  Values given = argumentOf(value, first), next = argumentOf(value, first + 1);

  if (reduces && how > GroupOperation::ClusteredReduce && !next.empty()) {
    // The lanes of a partition all have the same ballot.
    how = GroupOperation(uint32_t(how) - uint32_t(GroupOperation::PartitionedReduceNV));
    for (Lanes members : groupsOf(subgroupSize)) {
      std::map<std::array<uint64_t, 4>, std::vector<uint32_t>> partitions;
      for (uint32_t lane : members) {
        std::array<uint64_t, 4> ballot{};
        for (uint32_t word = 0; word < std::min<size_t>(next.size(), 4); ++word)
          if (32 * word < subgroupSize)
            ballot[word] =
                bitsAt(next[word], lane) & scalar::maskOf(std::min(subgroupSize - 32 * word, 32U));
        partitions[ballot].push_back(lane);
      }
      for (const auto &[ballot, own] : partitions)
        reduce(value, opcode, how, given, own);
    }
  } else if (reduces) {
    bool isClustered = how == GroupOperation::ClusteredReduce && !next.empty();
    for (Lanes members :
         groupsOf(isClustered ? std::clamp<uint64_t>(bitsAt(next[0], active[0]), 1, subgroupSize)
                              : subgroupSize))
      reduce(value, opcode, isClustered ? GroupOperation::Reduce : how, given, members);
    if (isClustered && bitsAt(next[0], active[0]) > subgroupSize)
      for (uint32_t part = 0; part < given.size(); ++part)
        makeUniform(partOf(value, part), 0, program.operations[value].instruction);
  } else if (opcode >= OpGroupNonUniformInverseBallot && opcode <= OpGroupNonUniformBallotFindMSB) {
    countBits(value, opcode, how, first);
  } else if (!next.empty()) {
    shuffle(value, opcode, first);
  } else {
    const model::Module &module = kernel.module;
    bool isFloat =
        !given.empty() &&
        module.scalar(module.component(module[instruction.operand(first)].type)).isFloat();
    bool isOfQuads = instruction.has(binary::Trait::QuadOperation);
    for (Lanes members : groupsOf(isOfQuads ? 4 : subgroupSize))
      vote(value, opcode, given, isFloat, members);
  }
}

void Machine::reduce(Value value, spv::Op opcode, GroupOperation how, Values given, Lanes members) {
  bool rounds = opcode == OpGroupNonUniformFAdd || opcode == OpGroupNonUniformFMul;
  for (uint32_t part = 0; part < given.size(); ++part) {
    Register &own = partOf(value, part);
    scalar::Width width = widthOf(given[part]);
    uint64_t total = identityOf(opcode, width);
    uint32_t poison = 0;
    for (uint32_t lane : members) {
      if (how == GroupOperation::ExclusiveScan)
        put(own, lane, total, poison);
      uint64_t bits = bitsAt(given[part], lane);
      total = lane == members[0] ? bits : combine(opcode, width, total, bits);
      total = rounds && lane != members[0] ? jitter(total, width) : total;
      poison = std::max(poison, registers[given[part]].poisonAt(lane));
      if (how == GroupOperation::InclusiveScan)
        put(own, lane, total, poison);
    }
    if (how != GroupOperation::ExclusiveScan && how != GroupOperation::InclusiveScan)
      for (uint32_t lane : members)
        put(own, lane, total, poison);
  }
}

/// The instructions with at most one operand beside their scope.
void Machine::vote(Value value, spv::Op opcode, Values given, bool isFloat, Lanes members) {
  uint32_t poison = 0;
  for (uint32_t lane : members)
    poison = std::max(poison, poisonOf(given, lane));
  auto areEqual = [&](uint32_t a, uint32_t b) {
    return std::ranges::all_of(given, [&](Value each) {
      return isFloat ? realAt(each, a) == realAt(each, b) : bitsAt(each, a) == bitsAt(each, b);
    });
  };
  auto holds = [&](uint32_t lane) { return bitsAt(given[0], lane) != 0; };
  for (uint32_t part = 0, parts = countParts(value); part < parts; ++part) {
    auto ballot = [&](auto isSet) {
      uint64_t bits = 0;
      for (uint32_t lane : members)
        if (lane % subgroupSize / 32 == part && isSet(lane))
          bits |= uint64_t{1} << lane % subgroupSize % 32;
      return bits;
    };
    uint64_t bits = 0;
    if (opcode == OpGroupNonUniformAll || opcode == OpGroupNonUniformAny)
      bits = opcode == OpGroupNonUniformAll ? std::ranges::all_of(members, holds)
                                            : std::ranges::any_of(members, holds);
    else if (opcode == OpGroupNonUniformAllEqual)
      bits =
          std::ranges::all_of(members, [&](uint32_t each) { return areEqual(each, members[0]); });
    else if (opcode == OpGroupNonUniformBallot)
      bits = ballot(holds);
    else if (opcode == OpGroupNonUniformBroadcastFirst)
      std::tie(bits, poison) =
          Loaded(bitsAt(given[part], members[0]), registers[given[part]].poisonAt(members[0]));
    for (uint32_t lane : members) {
      if (opcode == OpGroupNonUniformElect)
        bits = lane == members[0];
      else if (opcode == OpGroupNonUniformPartitionNV)
        bits = ballot([&](uint32_t other) { return other == lane || areEqual(other, lane); });
      put(partOf(value, part), lane, bits, poison);
    }
  }
}

/// The instructions that look at a ballot.
void Machine::countBits(Value value, spv::Op opcode, GroupOperation how, size_t first) {
  Values ballot = argumentOf(value, first), index = argumentOf(value, first + 1);
  for (uint32_t lane : active) {
    uint32_t own = lane % subgroupSize, count = 0, least = 0, greatest = 0;
    uint32_t end =
        how == GroupOperation::Reduce ? subgroupSize : own + (how == GroupOperation::InclusiveScan);
    auto isSet = [&](uint64_t bit) {
      return bit / 32 < ballot.size() && (bitsAt(ballot[bit / 32], lane) >> bit % 32 & 1) != 0;
    };
    for (uint32_t bit = 0; bit < end; ++bit)
      if (isSet(bit)) {
        least = count++ == 0 ? bit : least;
        greatest = bit;
      }
    uint64_t wanted = index.empty() ? own : bitsAt(index[0], lane);
    bool isUndefined =
        opcode >= OpGroupNonUniformBallotFindLSB ? count == 0 : wanted >= subgroupSize;
    put(partOf(value, 0), lane,
        opcode == OpGroupNonUniformBallotBitCount  ? count
        : opcode == OpGroupNonUniformBallotFindLSB ? least
        : opcode == OpGroupNonUniformBallotFindMSB ? greatest
                                                   : isSet(wanted),
        isUndefined ? program.operations[value].instruction
                    : std::max(poisonOf(ballot.first((subgroupSize + 31) / 32), lane),
                               poisonOf(index, lane)));
  }
}

void Machine::shuffle(Value value, spv::Op opcode, size_t first) {
  Values given = argumentOf(value, first), which = argumentOf(value, first + 1),
         size = argumentOf(value, first + 2);
  uint64_t cluster =
      size.empty() ? subgroupSize : std::clamp<uint64_t>(bitsAt(size[0], 0), 1, subgroupSize);
  bool broadcasts = opcode == OpGroupNonUniformBroadcast;
  for (uint32_t leader = active[0]; uint32_t lane : active) {
    uint32_t base = lane / subgroupSize * subgroupSize;
    leader = leader < base ? lane : leader;
    uint64_t source = sourceOf(opcode, lane - base, bitsAt(which[0], lane), cluster);
    // A cluster must fit in a subgroup, and all lanes must name one source of a broadcast.
    bool isAllowed = (size.empty() || bitsAt(size[0], 0) <= subgroupSize) &&
                     (!broadcasts || bitsAt(which[0], lane) == bitsAt(which[0], leader));
    bool exists =
        isAllowed && source < subgroupSize && base + source < lanes && mask[base + source];
    for (uint32_t part = 0; part < given.size(); ++part)
      if (const Register &from = registers[given[part]]; exists)
        put(partOf(value, part), lane, get(from, base + source),
            std::max(from.poisonAt(base + source), poisonOf(which, lane)));
      else
        put(partOf(value, part), lane, 0, program.operations[value].instruction);
  }
}

/// The extended instructions of SPV_AMD_shader_ballot. A swizzle reads 0 from an inactive lane.
void Machine::swizzle(Value value, const binary::Instruction &instruction) {
  enum : uint8_t { Swizzle = 1, SwizzleMasked, WriteInvocation, Mbcnt };
  uint32_t op = instruction.operand(1);
  Values given = argumentOf(value, 2), pattern = argumentOf(value, 3), which = argumentOf(value, 4);
  if (given.size() != countParts(value) ||
      pattern.size() != std::array<size_t, 4>{4, 3, given.size(), 0}[(op - 1) % 4])
    throw model::Unsupported(std::string(instruction.meaning().name) +
                             " is not simulated in this form");
  for (uint32_t lane : active) {
    uint32_t own = lane % subgroupSize, base = lane - own;
    auto at = [&](size_t index) { return bitsAt(pattern[index], lane); };
    uint64_t source = op == Swizzle         ? (own & ~3U) + at(own % 4) % 4
                      : op == SwizzleMasked ? (own & ~31U) + (((own & at(0)) | at(1)) ^ at(2)) % 32
                                            : own;
    bool exists = source < subgroupSize && base + source < lanes && mask[base + source];
    Values from = op == WriteInvocation && bitsAt(which[0], lane) == own ? pattern : given;
    for (uint32_t part = 0; part < given.size(); ++part) {
      uint64_t bits = exists ? bitsAt(from[part], base + source) : 0;
      put(partOf(value, part), lane,
          op == Mbcnt ? std::popcount(bits & scalar::maskOf(std::min(own, 64U))) : bits,
          exists ? registers[from[part]].poisonAt(base + source) : 0);
    }
  }
}

} // namespace spvrt::simulate
