// Tells which blocks and instructions of two versions are the same code.

#include "run/instrument/Instrument.h"

namespace spvrt::instrument {
namespace {

uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 29;
}

bool isRemark(const Index &index, const Instruction &instruction) {
  return instruction.opcode() == Op::OpLine || instruction.opcode() == Op::OpNoLine ||
         (instruction.isExtInst() &&
          binary::isNonSemanticSet(index[instruction.operand(0)].string(0)));
}

class Hasher {
public:
  explicit Hasher(const Index &index) : index(index) {}

  /// An operand from the same block counts by its place there. Any other counts by what it is, and
  /// not by how it was computed, so a change does not spread to the blocks that use its result.
  uint64_t ofBlock(const Instruction &label) {
    std::map<Id, uint64_t> places;
    uint64_t hash = 0;
    for (const Instruction *at = &label + 1;; ++at) {
      if (isRemark(index, *at) || isVariable(*at) || at->opcode() == Op::OpPhi)
        continue;
      hash = mix(hash, ofInstruction(*at, [&](Id id) {
                   return places.contains(id) ? places[id] : ofOperand(id);
                 }));
      places.emplace(at->result, places.size());
      if (at->spec->role == binary::Role::Terminator)
        return hash;
    }
  }

  /// A variable does not count by its type, or a new member would change every use of its block.
  uint64_t ofOneInstruction(const Instruction &instruction) {
    uint64_t hash = ofInstruction(instruction, [&](Id id) {
      const Instruction &used = index[id];
      if (used.opcode() != Op::OpVariable)
        return ofOperand(id);
      return withDecorations(used.operands.size() > 1 ? ofOperand(used.operand(1)) : 0, id);
    });
    return mix(hash,
               index.decoration(instruction.result, spv::Decoration::NoContraction).has_value());
  }

private:
  uint64_t withDecorations(uint64_t hash, Id id) const {
    using enum spv::Decoration;
    for (spv::Decoration which : {DescriptorSet, Binding, Location, BuiltIn, SpecId})
      hash = mix(hash, index.decoration(id, which).value_or(plan::kNone));
    return hash;
  }

  template <typename OfId>
  uint64_t ofInstruction(const Instruction &instruction, OfId ofId) {
    uint64_t hash =
        mix(word(instruction.opcode()), instruction.type ? ofOperand(instruction.type) : 0);
    for (size_t operand = 0; operand < instruction.operands.size(); ++operand)
      for (uint32_t each : instruction.operandWords(operand))
        hash = mix(hash, instruction.operands[operand].isId() ? ofId(each) : each);
    return hash;
  }

  uint64_t ofOperand(Id id) {
    auto [entry, isNew] = known.try_emplace(id, 0); // A type may lead back to itself.
    if (!isNew)
      return entry->second;
    const Instruction &definition = index[id];
    uint64_t hash = definition.type ? ofOperand(definition.type) : 0;
    if (definition.spec->role == binary::Role::Type ||
        definition.spec->role == binary::Role::Constant)
      hash = ofInstruction(definition, [&](Id part) { return ofOperand(part); });
    return entry->second = withDecorations(hash, id);
  }

  const Index &index;
  std::map<Id, uint64_t> known;
};

} // namespace

std::vector<uint64_t> hashBlocks(const Shader &shader) {
  Hasher hasher(shader.index);
  std::vector<uint64_t> hashes;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body)
      if (instruction.opcode() == Op::OpLabel)
        hashes.push_back(hasher.ofBlock(instruction));
  return hashes;
}

std::vector<uint64_t> hashInstructions(const Index &index) {
  Hasher hasher(index);
  std::vector<uint64_t> hashes;
  bool isInBlock = false;
  for (const Instruction &instruction : index.module().instructions()) {
    isInBlock |= instruction.opcode() == Op::OpLabel;
    bool isCode = isInBlock && !isRemark(index, instruction) && !isVariable(instruction);
    hashes.push_back(isCode ? hasher.ofOneInstruction(instruction) | 1 : 0);
    isInBlock &= instruction.spec->role != binary::Role::Terminator;
  }
  return hashes;
}

} // namespace spvrt::instrument
