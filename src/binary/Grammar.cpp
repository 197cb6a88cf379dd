#include "binary/Grammar.h"

#include <algorithm>

namespace spvrt::binary {
namespace {

#include "binary/GrammarTables.inc"

} // namespace

const Enumerant *OperandKind::find(uint32_t value) const {
  auto found = std::ranges::lower_bound(enumerants, value, {}, &Enumerant::value);
  return found != enumerants.end() && found->value == value ? &*found : nullptr;
}

const Enumerant *OperandKind::find(std::string_view enumerantName) const {
  auto found = std::ranges::find(enumerants, enumerantName, &Enumerant::name);
  return found != enumerants.end() ? &*found : nullptr;
}

const InstructionSpec *InstructionSet::find(uint32_t opcode) const {
  auto found = std::ranges::lower_bound(instructions, opcode, {}, &InstructionSpec::opcode);
  return found != instructions.end() && found->opcode == opcode ? &*found : nullptr;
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
