#include "ir/dialect/ExtensionOps.h"

#include "llvm/ADT/StringSwitch.h"

namespace spvrt::dialect {

std::string extensionOpName(GrammarOp instruction) {
  std::string name = kExtensionPrefix.str();
  if (instruction.isExtended())
    name.append(instruction.set->prefix).append(".");
  return name.append(instruction.spec->name);
}

GrammarOp findExtensionOp(llvm::StringRef name) {
  if (!name.consume_front(kExtensionPrefix))
    return {};
  auto [prefix, stem] = name.contains('.') ? name.split('.') : std::pair(llvm::StringRef(), name);
  const binary::InstructionSet *set = setWithPrefix(prefix);
  if (!set)
    return {};
  auto found =
      std::ranges::find(set->instructions, std::string_view(stem), &binary::InstructionSpec::name);
  return found == set->instructions.end() ? GrammarOp() : GrammarOp{set, &*found};
}

const binary::InstructionSet *setWithPrefix(std::string_view prefix) {
  if (prefix.empty())
    return &binary::coreSet();
  for (const binary::InstructionSet &set : binary::extendedSets())
    if (set.prefix == prefix)
      return &set;
  return nullptr;
}

bool isDebugInfoSet(const binary::InstructionSet &set) {
  return set.name.ends_with("DebugInfo") || set.name == "OpenCL.DebugInfo.100";
}

Section sectionOf(const binary::InstructionSpec &spec) {
  if (spec.role == binary::Role::Type || spec.role == binary::Role::Constant)
    return Section::Declarations;
  // By name, since an older grammar has no number for the vendors' instructions.
  return llvm::StringSwitch<Section>(spec.name)
      .Cases({"Capability", "ConditionalCapabilityINTEL"}, Section::Capabilities)
      .Cases({"Extension", "ConditionalExtensionINTEL"}, Section::Extensions)
      .Case("ExtInstImport", Section::Imports)
      .Cases({"MemoryModel", "SamplerImageAddressingModeNV"}, Section::MemoryModel)
      .Cases({"EntryPoint", "ConditionalEntryPointINTEL"}, Section::EntryPoints)
      .Cases({"ExecutionMode", "ExecutionModeId"}, Section::ExecutionModes)
      .Cases({"String", "Source", "SourceContinued", "SourceExtension"}, Section::Sources)
      .Cases({"Name", "MemberName"}, Section::Names)
      .Case("ModuleProcessed", Section::Processes)
      .Cases({"DecorationGroup", "GroupDecorate", "GroupMemberDecorate"}, Section::Groups)
      .Cases({"GraphEntryPointARM", "GraphARM"}, Section::Functions)
      .Default(spec.role == binary::Role::Annotation ? Section::Decorations
                                                     : Section::Declarations);
}

} // namespace spvrt::dialect
