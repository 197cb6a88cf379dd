#include "prove/interface/Slots.h"
#include "support/Format.h"

#include <algorithm>
#include <deque>

namespace spvrt::interface {
namespace {

using model::Model;
using spv::BuiltIn;

/// The inputs or the outputs of one version.
class Side {
public:
  Side(const Version &version, StorageClass storage) : version(version), storage(storage) {
    for (const Use &use : version.uses) {
      if (version.storageOf(use) != storage ||
          (storage == StorageClass::Output && !use.access->writes))
        continue;
      add(use.place.root, use.place.path, false);
      for (const Path &part : use.usedParts) {
        Path path = use.place.path;
        path.insert(path.end(), part.begin(), part.end());
        add(use.place.root, path, true);
      }
    }
    for (Id variable : version.entry.interface())
      if (version.declared.decoration(variable, Decoration::PassthroughNV) &&
          version.declared.storage(variable) == storage)
        add(variable, {}, true);
  }

  const Version &version;
  /// The slots that may be in use. Per-patch and per-vertex variables can share an address.
  std::map<Address, std::set<const Slot *>> possible;
  /// At least one slot of each group is in use. There are several where an index is unknown.
  std::vector<std::vector<const Slot *>> groups;

  bool hasAnyOf(const std::vector<const Slot *> &group) const {
    return std::ranges::any_of(group,
                               [&](const Slot *slot) { return possible.contains(slot->address); });
  }

private:
  void add(Id variable, const Path &path, bool isUsed) {
    if (!added.emplace(variable, path, isUsed).second)
      return;
    if (!slots.contains(variable))
      slots[variable] = slotsOf(version, variables.emplace_back(version.entry, variable));
    std::map<Path, std::vector<const Slot *>> byPart;
    for (const Slot &slot : slots[variable]) {
      // A vector input arrives whole, whichever components are read.
      bool isWhole =
          storage == StorageClass::Input && slot.declared->isComponent && !slot.address.builtIn;
      if (overlaps({slot.path.begin(), slot.path.end() - isWhole}, path))
        possible[slot.address].insert(&slot);
      if (isUsed && overlaps(slot.path, path))
        byPart[withoutFirst(slot.path, path.size())].push_back(&slot);
    }
    for (auto &[part, group] : byPart)
      groups.push_back(std::move(group));
  }

  StorageClass storage;
  std::deque<model::StageVariable> variables;
  std::map<Id, std::vector<Slot>> slots;
  std::set<std::tuple<Id, Path, bool>> added;
};

/// Whether the host or the previous stage must supply an input. The rest are always there.
bool mustBeSupplied(const Slot &slot, Model model) {
  if (!slot.address.builtIn)
    return true;
  switch (*slot.address.builtIn) {
  case BuiltIn::Position:
  case BuiltIn::PointSize:
  case BuiltIn::ClipDistance:
  case BuiltIn::CullDistance:
    return true;
  case BuiltIn::PrimitiveId:
  case BuiltIn::Layer:
  case BuiltIn::ViewportIndex:
    return model == Model::Fragment;
  default:
    return false;
  }
}

bool asksForSampleShading(const Slot *slot) {
  return slot->traits.contains(Decoration::Sample) || slot->address.builtIn == BuiltIn::SampleId ||
         slot->address.builtIn == BuiltIn::SamplePosition;
}

/// The built-in that makes `side` run for each sample, if `other` has nothing that does.
const Slot *findSampleShading(const Side &side, const Side &other) {
  for (const auto &[address, slots] : other.possible)
    if (std::ranges::any_of(slots, asksForSampleShading))
      return nullptr;
  for (const std::vector<const Slot *> &group : side.groups)
    if (group[0]->address.builtIn && asksForSampleShading(group[0]))
      return group[0];
  return nullptr;
}

std::string typeOf(const Side &side, const Slot &slot) {
  return slot.type ? side.version.declared.scalarName(slot.type) : counted(slot.length, "element");
}

/// The traits of `slot` that `other` lacks, but for one, such as `loses Centroid`.
std::string listOwn(std::string_view verb, const Slot &slot, const Slot &other,
                    Decoration ignored) {
  std::string text;
  for (auto trait : slot.traits) {
    if (trait.first == ignored || std::ranges::count(other.traits, trait) != 0)
      continue;
    const binary::Enumerant &kind = *binary::operandKind("Decoration").find(uint32_t(trait.first));
    text += formatted("{} {}{}", text.empty() ? verb : ",", kind.name,
                      kind.parameters.empty() ? "" : formatted(" {}", trait.second));
  }
  return text;
}

void compareSides(const Side &before, const Side &after, Changes &changes) {
  // Empty if the second slot is as good as the first.
  auto differenceOf = [&](const Slot &old, const Slot &now) {
    if (typeOf(before, old) != typeOf(after, now))
      return formatted("changes from {} to {}", typeOf(before, old), typeOf(after, now));
    std::string lost = listOwn("loses", old, now, Decoration::RelaxedPrecision);
    std::string gained = listOwn("gains", now, old, Decoration::Invariant);
    return lost + (lost.empty() || gained.empty() ? "" : " and ") + gained;
  };
  std::set<std::string> reported;
  for (const std::vector<const Slot *> &group : after.groups)
    for (const Slot *slot : group) {
      auto found = before.possible.find(slot->address);
      auto isAlike = [&](const Slot *old) { return differenceOf(*old, *slot).empty(); };
      if (found == before.possible.end() || std::ranges::any_of(found->second, isAlike))
        continue;
      const Slot &old = **found->second.begin();
      if (std::string name = describe(before.version, old); reported.insert(name).second)
        changes.add(formatted("{} {}", name, differenceOf(old, *slot)));
    }
}

/// Names a slot that `other` lacks, with its component if `other` has the rest of its location.
std::string nameOfMissing(const Version &version, const Slot &slot, const Side &other) {
  Address address = slot.address;
  for (address.component = 0; address.component < 4; ++address.component)
    if (slot.declared->isComponent && !address.builtIn && other.possible.contains(address))
      return formatted("component {} of {}", slot.path.back(), describe(version, slot));
  return describe(version, slot);
}

} // namespace

void compareStageVariables(const Version &original, const Version &second, Changes &changes) {
  Side oldInputs(original, StorageClass::Input), newInputs(second, StorageClass::Input);
  compareSides(oldInputs, newInputs, changes);
  for (const std::vector<const Slot *> &group : newInputs.groups)
    if (!oldInputs.hasAnyOf(group) && mustBeSupplied(*group[0], second.entry.model))
      changes.add("only the second version reads " + nameOfMissing(second, *group[0], oldInputs));
  for (const std::vector<const Slot *> &group : oldInputs.groups)
    if (group[0]->traits.contains(Decoration::PassthroughNV) && !newInputs.hasAnyOf(group))
      changes.add("only the original passes on " + describe(original, *group[0]));
  if (const Slot *slot = findSampleShading(oldInputs, newInputs))
    changes.add(formatted("only the original runs for each sample, as it reads {}",
                          describe(original, *slot)));
  if (const Slot *slot = findSampleShading(newInputs, oldInputs))
    changes.add(formatted("only the second version runs for each sample, as it reads {}",
                          describe(second, *slot)));

  Side oldOutputs(original, StorageClass::Output), newOutputs(second, StorageClass::Output);
  compareSides(oldOutputs, newOutputs, changes);
  for (const std::vector<const Slot *> &group : oldOutputs.groups)
    if (!newOutputs.hasAnyOf(group))
      changes.add("only the original writes " + nameOfMissing(original, *group[0], newOutputs));
  for (const std::vector<const Slot *> &group : newOutputs.groups)
    if (!oldOutputs.hasAnyOf(group))
      changes.add("only the second version writes " + nameOfMissing(second, *group[0], oldOutputs));
}

} // namespace spvrt::interface
