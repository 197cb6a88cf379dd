#include "spirv/interface/Slots.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

using spv::BuiltIn;
using Model = spv::ExecutionModel;

/// The inputs or the outputs of one version.
class Side {
public:
  Side(const Version &version, StorageClass storage) : version(version), storage(storage) {
    const Declarations &declared = version.declared;
    for (const Place &place : version.touchedPlaces())
      if (storage == StorageClass::Input)
        add(place, false);
    for (const Place &place : version.used.reads)
      if (storage == StorageClass::Input)
        add(place, true);
    for (const Access *access : version.usedAccesses())
      for (const Place &place : access->places)
        if (access->writes && storage == StorageClass::Output)
          add(place, version.writesValue(*access));
    for (Id variable : operandsFrom(version.entry, 3)) {
      bool isPassedOn = declared.decoration(variable, Decoration::PassthroughNV).has_value();
      if (isPassedOn || (declared[variable].operands.size() > 1 && storage == StorageClass::Output))
        add({.root = variable}, true);
    }
  }

  /// The slots that may be in use. Per-patch and per-vertex variables can share an address.
  std::map<Address, std::set<const Slot *>> possible;
  /// At least one slot of each group is in use. There are several where an index is unknown.
  std::vector<std::vector<const Slot *>> groups;

  bool hasAnyOf(const std::vector<const Slot *> &group) const {
    return std::ranges::any_of(group,
                               [&](const Slot *slot) { return possible.contains(slot->address); });
  }

private:
  void add(const Place &place, bool isUsed) {
    if (version.declared[place.root].opcode() != Op::OpVariable ||
        version.declared.storageOf(place.root) != storage)
      return;
    if (!slots.contains(place.root))
      slots[place.root] = slotsOf(version, place.root);
    std::map<Path, std::vector<const Slot *>> byPart;
    for (const Slot &slot : slots[place.root]) {
      // A vector input arrives whole, whichever components are read.
      Path whole = slot.path;
      if (storage == StorageClass::Input && slot.isComponent)
        whole.pop_back();
      if (overlaps(whole, place.path))
        possible[slot.address].insert(&slot);
      if (isUsed && overlaps(slot.path, place.path))
        byPart[withoutFirst(slot.path, place.path.size())].push_back(&slot);
    }
    for (auto &[part, group] : byPart)
      groups.push_back(std::move(group));
  }

  const Version &version;
  StorageClass storage;
  std::map<Id, std::vector<Slot>> slots;
};

/// Whether the host or the previous stage must supply an input. The rest are always there.
bool mustBeSupplied(const Slot &slot, Model model) {
  if (!slot.address.builtIn)
    return true;
  switch (BuiltIn(*slot.address.builtIn)) {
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
  return slot->traits.contains("Sample") ||
         slot->address.builtIn == static_cast<uint32_t>(BuiltIn::SampleId) ||
         slot->address.builtIn == static_cast<uint32_t>(BuiltIn::SamplePosition);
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

/// Such as `loses Centroid`; empty if the second slot is as good as the first.
std::string differenceOf(const Slot &before, const Slot &after) {
  if (before.type != after.type)
    return formatted("changes from {} to {}", before.type, after.type);
  std::string lost, gained;
  for (const std::string &trait : before.traits)
    if (!after.traits.contains(trait) && trait != "RelaxedPrecision")
      lost += (lost.empty() ? "loses " : ", ") + trait;
  for (const std::string &trait : after.traits)
    if (!before.traits.contains(trait) && trait != "Invariant")
      gained += (gained.empty() ? "gains " : ", ") + trait;
  return lost + (lost.empty() || gained.empty() ? "" : " and ") + gained;
}

void compareSides(const Side &before, const Side &after, Changes &changes) {
  std::set<std::string> reported;
  for (const std::vector<const Slot *> &group : after.groups)
    for (const Slot *slot : group) {
      auto found = before.possible.find(slot->address);
      auto isAlike = [&](const Slot *old) { return differenceOf(*old, *slot).empty(); };
      if (found == before.possible.end() || std::ranges::any_of(found->second, isAlike))
        continue;
      const Slot &old = **found->second.begin();
      if (reported.insert(old.name).second)
        changes.add(formatted("{} {}", old.name, differenceOf(old, *slot)));
    }
}

/// Names a slot that `other` lacks, with its component if `other` has the rest of its location.
std::string nameOfMissing(const Slot &slot, const Side &other) {
  Address address = slot.address;
  for (address.component = 0; address.component < 4; ++address.component)
    if (slot.isComponent && other.possible.contains(address))
      return formatted("component {} of {}", slot.path.back(), slot.name);
  return slot.name;
}

} // namespace

void compareStageVariables(const Version &original, const Version &second, Changes &changes) {
  Side oldInputs(original, StorageClass::Input), newInputs(second, StorageClass::Input);
  compareSides(oldInputs, newInputs, changes);
  for (const std::vector<const Slot *> &group : newInputs.groups)
    if (!oldInputs.hasAnyOf(group) && mustBeSupplied(*group[0], second.model))
      changes.add("only the second version reads " + nameOfMissing(*group[0], oldInputs));
  for (const std::vector<const Slot *> &group : oldInputs.groups)
    if (group[0]->traits.contains("PassthroughNV") && !newInputs.hasAnyOf(group))
      changes.add("only the original passes on " + group[0]->name);
  if (const Slot *slot = findSampleShading(oldInputs, newInputs))
    changes.add(formatted("only the original runs for each sample, as it reads {}", slot->name));
  if (const Slot *slot = findSampleShading(newInputs, oldInputs))
    changes.add(
        formatted("only the second version runs for each sample, as it reads {}", slot->name));

  Side oldOutputs(original, StorageClass::Output), newOutputs(second, StorageClass::Output);
  compareSides(oldOutputs, newOutputs, changes);
  for (const std::vector<const Slot *> &group : oldOutputs.groups)
    if (!newOutputs.hasAnyOf(group))
      changes.add("only the original writes " + nameOfMissing(*group[0], newOutputs));
  for (const std::vector<const Slot *> &group : newOutputs.groups)
    if (!oldOutputs.hasAnyOf(group))
      changes.add("only the second version writes " + nameOfMissing(*group[0], oldOutputs));
}

} // namespace spvrt::interface
