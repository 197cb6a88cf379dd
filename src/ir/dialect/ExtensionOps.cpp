#include "ir/dialect/ExtensionOps.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"

namespace spvrt::dialect {
namespace {

Section findSection(const binary::InstructionSpec &spec) {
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

} // namespace

std::string extensionOpName(GrammarOp instruction) {
  std::string name = kExtensionPrefix.str();
  if (instruction.isExtended())
    name.append(instruction.set->prefix).append(".");
  return name.append(instruction.spec->name);
}

GrammarOp findExtensionOp(llvm::StringRef name) {
  static const llvm::StringMap<GrammarOp> byName = [] {
    llvm::StringMap<GrammarOp> all;
    auto add = [&](const binary::InstructionSet &set) {
      for (const binary::InstructionSpec &spec : set.instructions)
        all.try_emplace(extensionOpName({&set, &spec}), GrammarOp{&set, &spec});
    };
    add(binary::coreSet());
    llvm::for_each(binary::extendedSets(), add);
    return all;
  }();
  return byName.lookup(name);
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
  static const binary::InstructionSpec *const first = binary::coreSet().instructions.data();
  static const auto sections = llvm::map_to_vector(binary::coreSet().instructions, findSection);
  return sections[&spec - first];
}

} // namespace spvrt::dialect
