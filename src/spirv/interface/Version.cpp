#include "spirv/interface/Version.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::interface {

Version::Version(const Declarations &declared, const Instruction &entry)
    : declared(declared), entry(entry), model(spv::ExecutionModel(entry.operand(0))),
      code(declared, entry.operand(1)), constants(code), effects(findEffects(code, constants)),
      used(code, constants, effects, Slice::Follow::ValuesAndBranches) {}

std::vector<const Access *> Version::usedAccesses() const {
  std::vector<const Access *> accesses;
  for (const Instruction *inst : used.instructions)
    for (const Access &access : code.accessesOf(*inst))
      accesses.push_back(&access);
  return accesses;
}

std::set<Place> Version::touchedPlaces() const {
  std::set<Place> places;
  for (const Instruction *inst : code.body)
    for (const Access &access : code.accessesOf(*inst))
      if (constants.runs(*inst))
        places.insert(access.places.begin(), access.places.end());
  return places;
}

bool Version::writesValue(const Access &access) const {
  return access.writes &&
         (access.inst->opcode() != Op::OpStore ||
          constants.valueOf(access.inst->operand(1)).state != Value::State::Undefined);
}

bool Version::uses(std::string_view part) const {
  return std::ranges::any_of(used.instructions,
                             [&](const Instruction *inst) { return nameContains(*inst, part); });
}

std::optional<uint32_t> Version::builtInOf(const Place &place) const {
  Id type = place.type;
  size_t depth = 0;
  for (; type != 0 && declared.isArray(type); ++depth)
    type = declared.partType(type, 0);
  if (depth < place.path.size())
    if (auto builtIn = declared.decoration(type, Decoration::BuiltIn, place.path[depth]))
      return builtIn;
  return declared.decoration(place.root, Decoration::BuiltIn);
}

std::string Version::keyOf(const Place &place) const {
  if (auto builtIn = builtInOf(place))
    return "the built-in " + enumerantName("BuiltIn", *builtIn);
  if (auto binding = declared.decoration(place.root, Decoration::Binding))
    return formatted("set {}, binding {}",
                     declared.decoration(place.root, Decoration::DescriptorSet).value_or(0),
                     *binding);
  StorageClass storage = declared.storageOf(place.root);
  std::string name = enumerantName("StorageClass", static_cast<uint32_t>(storage));
  // The location of a payload only tells it from others within the shader.
  auto location = declared.decoration(place.root, Decoration::Location);
  if (location && (storage == StorageClass::Input || storage == StorageClass::Output))
    return formatted("{} location {}", storage == StorageClass::Input ? "input" : "output",
                     *location);
  if (location && name.starts_with("TileImage"))
    return formatted("tile image location {}", *location);
  switch (storage) {
  case StorageClass::PushConstant:
    return "the push constants";
  case StorageClass::Workgroup:
    return "shared memory";
  case StorageClass::PhysicalStorageBuffer:
    return "a buffer reference";
  default:
    return formatted("the {} storage", name);
  }
}

std::string Version::describe(const Place &place) const {
  std::string key = keyOf(place), name = declared.quotedName(place.root);
  if (!key.starts_with("set ") && !key.starts_with("output "))
    return key;
  if (name.empty() && place.type != 0)
    name = declared.quotedName(declared.scalarOf(place.type));
  return name.empty() ? key : formatted("{}at {}", name, key);
}

void Changes::add(std::string what, Change::Effect effect) {
  if (std::ranges::find(all, what, &Change::what) == all.end())
    all.push_back({effect, std::move(what)});
}

} // namespace spvrt::interface
