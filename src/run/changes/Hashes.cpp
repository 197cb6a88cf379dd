#include "run/changes/Changes.h"

namespace spvrt::changes {
namespace {

using harness::word;

uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 29;
}

class Hasher {
public:
  explicit Hasher(const Module &index) : index(index) {}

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

  const Module &index;
  std::map<Id, uint64_t> known;
};

} // namespace

std::vector<uint64_t> hashInstructions(const Module &index) {
  Hasher hasher(index);
  std::vector<uint64_t> hashes;
  bool isInFunction = false;
  for (const Instruction &instruction : index.instructions()) {
    Op op = instruction.opcode();
    isInFunction = op == Op::OpFunction || (isInFunction && op != Op::OpFunctionEnd);
    if (op == Op::OpFunction) // Its hints and its type say nothing that its code does not.
      hashes.push_back(mix(0, word(op)) | 1);
    else if (isInFunction && !index.isRemark(instruction) && !instruction.has(Trait::Variable))
      hashes.push_back(hasher.ofOneInstruction(instruction) | 1);
    else
      hashes.push_back(0);
  }
  return hashes;
}

} // namespace spvrt::changes
