#include "spirv/binary/Grammar.h"

#include <algorithm>

namespace spvrt::binary {
namespace {

#include "spirv/GrammarTables.inc"

/// Most tables start with nearly consecutive numbers, so an entry is at or shortly before the index
/// that is its number.
template <typename Entry>
const Entry *findNumbered(std::span<const Entry> table, uint32_t number, uint32_t Entry::*key) {
  constexpr size_t kSteps = 3;
  if (number < table.size() && table[number].*key >= number) {
    for (size_t i = number; i + kSteps > number; --i)
      if (i == 0 || table[i - 1].*key < number)
        return table[i].*key == number ? &table[i] : nullptr;
    table = table.first(number);
  }
  auto found = std::ranges::lower_bound(table, number, {}, key);
  return found != table.end() && (*found).*key == number ? &*found : nullptr;
}

} // namespace

const Enumerant *OperandKind::find(uint32_t value) const {
  return findNumbered(enumerants, value, &Enumerant::value);
}

const Enumerant *OperandKind::find(std::string_view enumerantName) const {
  auto found = std::ranges::find(enumerants, enumerantName, &Enumerant::name);
  return found != enumerants.end() ? &*found : nullptr;
}

const InstructionSpec *InstructionSet::find(uint32_t opcode) const {
  if (this == kSets && opcode < std::size(kCoreIndices)) {
    const InstructionSpec &candidate = instructions[kCoreIndices[opcode]];
    return candidate.opcode == opcode ? &candidate : nullptr;
  }
  return findNumbered(instructions, opcode, &InstructionSpec::opcode);
}

const InstructionSet &coreSet() { return kSets[0]; }

std::span<const InstructionSet> extendedSets() { return std::span(kSets).subspan(1); }

const InstructionSet *findExtendedSet(std::string_view name) {
  auto isVersion = [](std::string_view rest) {
    return rest.starts_with('.') && rest.find_first_not_of(".0123456789") == std::string_view::npos;
  };
  for (const InstructionSet &set : extendedSets())
    if (name == set.name || (isNonSemanticSet(name) && name.starts_with(set.name) &&
                             isVersion(name.substr(set.name.size()))))
      return &set;
  return nullptr;
}

bool isNonSemanticSet(std::string_view name) { return name.starts_with("NonSemantic."); }

std::span<const OperandKind> coreKinds() { return std::span(kKinds).first(kCoreKindCount); }

const OperandKind &operandKind(std::string_view name) {
  return *std::ranges::find(kKinds, name, &OperandKind::name);
}

std::string_view grammarVersion() { return kVersion; }

} // namespace spvrt::binary
