// What a shader promises about its pointers and buffers, so that a driver may assume more.

#include "prove/interface/Version.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

/// A storage buffer, a storage image or a storage texel buffer that a version uses.
struct Storage {
  MemoryPart place;
  bool isAliased = false, isWritable = false, isWritten = false;
  /// The variables through which it is used.
  size_t views = 0;
  /// NonWritable and NonReadable, where an access goes against them.
  std::set<Decoration> broken;
};

std::map<std::string, Storage> findStorage(const Version &version) {
  const model::Module &module = version.declared;
  std::map<Id, Storage> byVariable;
  for (const Use &use : version.uses) {
    if (!use.isUsed() || !use.place.type || !module.decoration(use.place.root, Decoration::Binding))
      continue;
    Id type = module.withoutArrays(use.place.type);
    const Instruction &definition = module[type];
    if (version.storageOf(use) != StorageClass::StorageBuffer &&
        !module.decoration(type, Decoration::BufferBlock) &&
        (definition.opcode() != Op::OpTypeImage || definition.operand(5) != 2 ||
         spv::Dim(definition.operand(1)) == spv::Dim::SubpassData))
      continue;
    auto [found, isNew] =
        byVariable.try_emplace(use.place.root, Storage{{use.place.root, use.place.type}});
    Storage &storage = found->second;
    storage.isWritten |= use.access->writes;
    size_t depth = type == use.place.type ? 0 : 1;
    for (auto [which, applies] :
         {std::pair(Decoration::NonWritable, use.access->writes),
          std::pair(
              Decoration::NonReadable,
              use.access->reads &&
                  use.access->instruction->meaning().effect != binary::Effect::None &&
                  (use.access->call != scalar::kNone || definition.opcode() != Op::OpTypeImage))})
      if (applies && (module.decoration(use.place.root, which) ||
                      (depth < use.place.path.size() &&
                       module.decoration(type, which, use.place.path[depth]))))
        storage.broken.insert(which);
    for (uint32_t member = 0; isNew && member < std::max(countParts(module, type), 1U); ++member) {
      auto has = [&](Decoration which) {
        return module.decoration(use.place.root, which) || module.decoration(type, which, member);
      };
      storage.isAliased |= has(Decoration::Aliased);
      storage.isWritable |= !has(Decoration::NonWritable);
    }
  }
  std::map<std::string, Storage> byKey;
  for (const auto &[variable, own] : byVariable) {
    Storage &storage = byKey.try_emplace(version.keyOf(own.place), own).first->second;
    storage.isAliased &= own.isAliased;
    storage.isWritable |= own.isWritable;
    storage.isWritten |= own.isWritten;
    ++storage.views;
    storage.broken.insert(own.broken.begin(), own.broken.end());
  }
  return byKey;
}

void compareStorage(const Version &original, const Version &second, Changes &changes) {
  std::map<std::string, Storage> before = findStorage(original), after = findStorage(second);
  size_t aliased = 0;
  bool isAliasWritten = false, wasWritable = false;
  for (const auto &[key, old] : before) {
    aliased += old.isAliased && after.contains(key) ? after[key].views : 0;
    isAliasWritten |= old.isAliased && old.isWritten;
    wasWritable |= old.isWritable;
  }
  bool hasAddresses =
      std::ranges::any_of(original.uses, [](const Use &use) { return !use.place.root; });
  // Up to the fragment stage, storage that is not NonWritable needs a feature of the device.
  bool needsFeature = !wasWritable && original.entry.model <= model::Model::Fragment;
  for (const auto &[key, now] : after) {
    auto old = before.find(key);
    if (old == before.end())
      continue;
    if (old->second.isAliased && !now.isAliased &&
        (hasAddresses || (aliased > 1 && isAliasWritten)))
      changes.add(second.describe(now.place) + " loses Aliased");
    if (now.isWritten && !now.isAliased && now.views > old->second.views)
      changes.add(second.describe(now.place) +
                      " is written, and gets a further view that is not Aliased",
                  Change::Effect::WeakerSynchronization);
    for (Decoration which : now.broken)
      if (!old->second.broken.contains(which))
        changes.add(formatted("{} gains {}, which an access goes against",
                              second.describe(now.place),
                              enumerantName("Decoration", uint32_t(which))));
    if (needsFeature && now.isWritable)
      changes.add(formatted(
          "{} loses NonWritable, so the pipeline needs {}", second.describe(now.place),
          original.entry.model == model::Model::Fragment ? "fragmentStoresAndAtomics"
                                                         : "vertexPipelineStoresAndAtomics"));
  }
}

uint32_t alignmentOf(const Instruction &access) {
  static const binary::OperandKind &kKind = binary::operandKind("MemoryAccess");
  for (size_t index = 0; index < access.operands.size(); ++index)
    if (access.operands[index].kind == &kKind &&
        (access.operand(index) & uint32_t(spv::MemoryAccessMask::Aligned)) != 0)
      return access.operand(index + 1);
  return 0;
}

/// Where the versions access the same address, their alignments are compared. At any other, the
/// second version may promise as much as the original does anywhere.
void compareAlignments(const Version &original, const Version &second, Changes &changes) {
  std::map<Term, uint32_t> promised;
  uint32_t largest = 0;
  for (const Use &use : original.uses)
    if (uint32_t alignment = use.place.root ? 0 : alignmentOf(*use.access->instruction);
        alignment != 0 && use.access->target != scalar::kNone)
      for (auto [value, address] : original.termsOf(use.access->target)) {
        promised[address] = std::max(promised[address], alignment);
        largest = std::max(largest, alignment);
      }
  if (largest == 0)
    return;
  std::set<Term> known;
  for (const prove::Obligation &own : original.behavior.obligations)
    known.insert(own.condition);
  std::set<uint32_t> doubtful;
  for (const prove::Obligation &own : second.behavior.obligations)
    if (own.requirement == scalar::Requirement::Aligned && !known.contains(own.condition))
      doubtful.insert(own.instruction);
  for (const Use &use : second.uses) {
    const Instruction &access = *use.access->instruction;
    if (!use.isUsed() || !doubtful.contains(second.declared.numberOf(access)))
      continue;
    for (auto [value, address] : second.termsOf(use.access->target))
      if (uint32_t old = promised.contains(address) ? promised[address] : largest;
          alignmentOf(access) > old)
        return changes.add(
            formatted("an access through a buffer reference promises an alignment of {} "
                      "bytes, and the original's of {}",
                      alignmentOf(access), old));
  }
}

/// Whether a value is a buffer reference that is declared to overlap no other, or holds one.
bool declaresRestrict(const model::Module &module, const Instruction &value) {
  if (module.isAddress(value.type) && module[value.type].opcode() == Op::OpTypePointer)
    for (uint32_t member = 0, block = module.element(value.type);
         module[block].opcode() == Op::OpTypeStruct && member < countParts(module, block); ++member)
      if (module.decoration(block, Decoration::Restrict, member))
        return true;
  return module.decoration(value.result, Decoration::RestrictPointer) ||
         (module.decoration(value.result, Decoration::Restrict) && module.isAddress(value.type));
}

bool isThroughRestrictPointer(const model::Module &module, const Instruction &access) {
  size_t pointers = access.opcode() == Op::OpStore ? 1 : access.operands.size();
  for (size_t index = 0; index < pointers; ++index) {
    if (!access.operands[index].isId() || !module.isAddress(module[access.operand(index)].type))
      continue;
    const Instruction &root = module[module.rootOf(access.operand(index))];
    if (declaresRestrict(module, root) ||
        (root.opcode() == Op::OpLoad &&
         module.decoration(module.rootOf(root.operand(0)), Decoration::RestrictPointer)))
      return true;
  }
  return false;
}

/// For each address that a version accesses, whether any access to it is through a Restrict
/// pointer.
std::map<Term, bool> findRestrictAddresses(const Version &version) {
  std::map<Term, bool> addresses;
  for (const Use &use : version.uses)
    if (use.isUsed() && !use.place.root && use.access->target != scalar::kNone)
      for (auto [value, address] : version.termsOf(use.access->target))
        addresses[address] |= isThroughRestrictPointer(version.declared, *use.access->instruction);
  return addresses;
}

/// An address that only the second version accesses may be Restrict if all of the original's are.
bool gainsRestrict(const Version &original, const Version &second) {
  if (!hasRestrictPointers(second.entry))
    return false;
  if (!hasRestrictPointers(original.entry))
    return true;
  std::map<Term, bool> before = findRestrictAddresses(original);
  bool allWereRestrict = std::ranges::all_of(before, [](auto each) { return each.second; });
  return std::ranges::any_of(findRestrictAddresses(second), [&](auto now) {
    auto old = before.find(now.first);
    return now.second && !(old == before.end() ? allWereRestrict : old->second);
  });
}

} // namespace

bool hasRestrictPointers(const model::Entry &entry) {
  const model::Module &module = entry.module;
  auto isRestrict = [&](const Instruction &own) { return declaresRestrict(module, own); };
  return module.hasCapability(spv::Capability::PhysicalStorageBufferAddresses) &&
         (std::ranges::any_of(entry.variables, [&](Id id) { return isRestrict(module[id]); }) ||
          std::ranges::any_of(entry.functions, [&](const auto &function) {
            return std::ranges::any_of(function.second, isRestrict);
          }));
}

void compareQualifiers(const Version &original, const Version &second, Changes &changes) {
  compareStorage(original, second, changes);
  compareAlignments(original, second, changes);
  if (gainsRestrict(original, second))
    changes.add("a buffer reference gains Restrict");
}

} // namespace spvrt::interface
