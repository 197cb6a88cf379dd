#include "prove/interface/Version.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

/// Layouts repeat, so this many elements stand for an array whose index is unknown.
constexpr uint32_t kSampledElements = 4;
constexpr size_t kMaxScalars = 4096;

/// A part of a block, with the way to it.
struct Part : model::Part {
  /// From the block down, with kAnyIndex for all but the members of structs.
  Path members;
  /// The innermost struct around it, and the member.
  Id owner = 0;
  uint32_t member = 0;
  /// Whether it is a later element of an array with an unknown index, which may never get there.
  bool isGuess = false;
};

/// Finds the scalars of blocks.
struct Layout {
  const model::Module &declared;

  uint32_t scalarSize(Id type) const { return std::max(model::scalarSize(declared, type), 1U); }

  Part child(const Part &parent, uint32_t index) const {
    Part part = parent;
    static_cast<model::Part &>(part) = model::childOf(declared, parent, index);
    bool isMember = declared[parent.type].opcode() == Op::OpTypeStruct;
    part.members.push_back(isMember ? index : kAnyIndex);
    if (isMember)
      std::tie(part.owner, part.member) = std::tie(parent.type, index);
    return part;
  }

  /// Adds the scalars under `path`, of long arrays only the first few.
  void addScalars(const Part &part, const Path &path, std::vector<Part> &scalars) const {
    uint32_t count = countParts(declared, part.type);
    if (count == 0)
      return scalars.push_back(part);
    Path rest = withoutFirst(path, 1);
    if (!path.empty() && path[0] < count)
      return addScalars(child(part, path[0]), rest, scalars);
    bool isArray = declared.isArray(part.type);
    for (uint32_t i = 0;
         i < (isArray ? std::min(count, kSampledElements) : count) && scalars.size() < kMaxScalars;
         ++i) {
      Part element = child(part, i);
      element.isGuess |= isArray && i != 0;
      addScalars(element, rest, scalars);
    }
  }

  /// The scalar that holds a byte. Failing that, the array or matrix in whose padding it lies.
  std::optional<Part> partAt(const Part &part, uint64_t byte) const {
    uint32_t count = countParts(declared, part.type);
    if (byte < part.offset)
      return std::nullopt;
    if (count == 0)
      return byte < part.offset + scalarSize(part.type) ? std::optional(part) : std::nullopt;
    if (declared.isArray(part.type)) {
      uint64_t index =
          (byte - part.offset) / std::max<uint64_t>(model::strideOf(declared, part), 1);
      if (index >= count)
        return std::nullopt;
      return partAt(child(part, index), byte).value_or(part);
    }
    std::optional<Part> padding;
    for (uint32_t i = 0; i < count; ++i)
      if (std::optional<Part> found = partAt(child(part, i), byte)) {
        if (countParts(declared, found->type) == 0)
          return found;
        padding = found;
      }
    bool isMatrix = declared[part.type].opcode() == Op::OpTypeMatrix;
    return isMatrix && byte < part.offset + part.matrixStride ? part : padding;
  }
};

/// All that one version uses at one binding, in the push constants, or in one kind of payload.
struct Resource {
  Layout layout;
  std::string name;
  /// The descriptors that can serve, or the payloads' types.
  std::set<std::string> kinds;
  uint32_t descriptorCount = 1;
  /// Of the members that an assumption names, and that the host therefore sends.
  std::set<uint64_t> assumedOffsets;
  /// For each block type, the paths into it that are used.
  std::map<Id, std::set<Path>> blocks;

  std::vector<Part> usedScalars() const {
    std::vector<Part> scalars;
    for (const auto &[type, paths] : blocks)
      for (const Path &path : paths) {
        std::vector<Part> own;
        layout.addScalars(Part{{type}}, path, own);
        scalars.insert(scalars.end(), own.begin(), own.end());
      }
    return scalars;
  }

  /// What Layout::partAt finds in the members that are used. A binding can have several views.
  std::vector<Part> usedPartsAt(uint64_t byte) const {
    std::vector<Part> parts;
    for (const auto &[type, paths] : blocks) {
      std::optional<Part> part = layout.partAt(Part{{type}}, byte);
      auto isUsed = [&](const Path &path) { return overlaps(path, part->members); };
      if (part && std::ranges::any_of(paths, isUsed))
        parts.push_back(*part);
    }
    return parts;
  }

  bool isPadding(const Part &part) const { return countParts(layout.declared, part.type) != 0; }
  bool usesByte(uint64_t byte) const {
    return !std::ranges::all_of(usedPartsAt(byte), [&](const Part &at) { return isPadding(at); });
  }

  std::string nameOf(const Part &part) const {
    return layout.declared.quotedName(part.owner, part.member);
  }

  /// A buffer reference is a 64-bit address.
  bool isInteger(const Part &scalar) const {
    return layout.declared.isPointer(scalar.type) ||
           layout.declared[scalar.type].opcode() == Op::OpTypeInt;
  }

  /// Without the sign of an integer.
  std::string typeOf(const Part &scalar) const {
    return isInteger(scalar) ? formatted("int{}", 8 * layout.scalarSize(scalar.type))
                             : layout.declared.scalarName(scalar.type);
  }
};

/// Leaves out the operand Depth, which Vulkan ignores.
std::string describeImage(const model::Module &declared, const Instruction &image) {
  std::string format = enumerantName("ImageFormat", image.operand(6));
  return formatted("a {}{}{} {} image of {}{}", image.operand(4) ? "multisampled " : "",
                   enumerantName("Dim", image.operand(1)), image.operand(3) ? " array" : "",
                   image.operand(5) == 2 ? "storage" : "sampled",
                   declared.scalarName(image.operand(0)),
                   format == "Unknown" ? "" : " with the format " + format);
}

/// A payload has no offsets: stages agree on it by its structure.
std::string describeStructure(const model::Module &declared, Id type) {
  uint32_t count = countParts(declared, type);
  if (count == 0)
    return declared.scalarName(type);
  if (declared[type].opcode() != Op::OpTypeStruct)
    return formatted("{}[{}]", describeStructure(declared, declared.part(type, 0)),
                     count == kUnbounded ? "" : std::to_string(count));
  std::string members;
  for (uint32_t i = 0; i < count; ++i)
    members += (i ? ", " : "") + describeStructure(declared, declared.part(type, i));
  return "{" + members + "}";
}

constexpr std::string_view kWithSampler = " and a sampler";

std::string describeDescriptor(const model::Module &declared, Id variable, Id type) {
  StorageClass storage = declared.storage(variable);
  if (storage == StorageClass::StorageBuffer || declared.decoration(type, Decoration::BufferBlock))
    return "a storage buffer";
  if (storage == StorageClass::Uniform)
    return "a uniform buffer";
  if (auto index = declared.decoration(variable, Decoration::InputAttachmentIndex))
    return formatted("{}input attachment {} of {}",
                     declared[type].operand(4) ? "multisampled " : "", *index,
                     declared.scalarName(declared[type].operand(0)));
  switch (type ? declared[type].opcode() : Op::OpNop) {
  case Op::OpNop:
    return "untyped";
  case Op::OpTypeImage:
    return describeImage(declared, declared[type]);
  case Op::OpTypeSampledImage: {
    const Instruction &image = declared[declared[type].operand(0)];
    // A texel buffer has no sampler, whatever its type says.
    bool isBuffer = spv::Dim(image.operand(1)) == spv::Dim::Buffer;
    return describeImage(declared, image) + std::string(isBuffer ? "" : kWithSampler);
  }
  case Op::OpTypeSampler:
    return "a sampler";
  default:
    return describeStructure(declared, type);
  }
}

void addPlace(const Version &version, const MemoryPart &place, bool isAccessed,
              std::map<std::string, Resource> &resources) {
  const model::Module &declared = version.declared;
  Resource &resource =
      resources.try_emplace(version.keyOf(place), Layout{declared}, version.describe(place))
          .first->second;
  if (const model::Premises *premises = version.pair.programs.premises)
    for (const std::optional<model::HostInput> &input : premises->inputs)
      if (input && input->kind == model::HostInput::Kind::Member &&
          input->liesIn(declared, place.root))
        resource.assumedOffsets.insert(input->offset);
  StorageClass storage = declared.storage(place.root);
  Id type = place.type;
  Path path = place.path;
  bool isDescriptor = declared.decoration(place.root, Decoration::Binding).has_value();
  if (isDescriptor && type && declared.isArray(type) &&
      !declared.decoration(type, Decoration::ArrayStride)) {
    resource.descriptorCount = std::max(resource.descriptorCount, countParts(declared, type));
    for (; declared.isArray(type); type = declared.element(type))
      path = withoutFirst(path, 1);
  }
  bool isBlock = storage == StorageClass::Uniform || storage == StorageClass::StorageBuffer ||
                 storage == StorageClass::PushConstant ||
                 storage == StorageClass::ShaderRecordBufferKHR;
  if (isDescriptor || !isBlock)
    resource.kinds.insert(describeDescriptor(declared, place.root, type));
  if (isBlock && isAccessed && place.type != 0)
    resource.blocks[type].insert(path);
}

/// With `onlyUsed`, without what code reads or writes to no effect.
std::map<std::string, Resource> resourcesOf(const Version &version, bool onlyUsed) {
  std::set<std::pair<MemoryPart, bool>> places;
  for (const Use &use : version.uses) {
    StorageClass storage = version.storageOf(use);
    if (!use.place.root || version.builtInOf(use.place) || storage == StorageClass::Input ||
        storage == StorageClass::Output || storage == StorageClass::Workgroup)
      continue;
    for (const Path &part : onlyUsed ? use.usedParts : std::vector<Path>(1)) {
      MemoryPart place = use.place;
      place.path.insert(place.path.end(), part.begin(), part.end());
      places.emplace(std::move(place), use.access->reads || use.access->writes);
    }
  }
  std::map<std::string, Resource> resources;
  for (const auto &[place, isAccessed] : places)
    addPlace(version, place, isAccessed, resources);
  return resources;
}

/// A combined image sampler also serves as its image and as its sampler.
bool serves(const std::string &provided, const std::string &needed) {
  return provided == needed || provided == needed + std::string(kWithSampler) ||
         (needed == "a sampler" && provided.ends_with(kWithSampler));
}

/// How a scalar of the second version conflicts with the original's; empty if it does not.
std::string conflictOf(const Resource &before, const Part &old, const Resource &after,
                       const Part &scalar) {
  if (before.isPadding(old))
    return "lies in the original's padding";
  if (old.isInMatrix && scalar.isInMatrix && old.isRowMajor != scalar.isRowMajor)
    return old.isRowMajor ? "changes from RowMajor to ColMajor"
                          : "changes from ColMajor to RowMajor";
  std::string oldType = before.typeOf(old), type = after.typeOf(scalar);
  if (oldType == type)
    return "";
  // Integers of another width are a view of the same bytes, if both versions use them all.
  bool isView = before.isInteger(old) && after.isInteger(scalar);
  uint64_t end = std::max(old.offset + before.layout.scalarSize(old.type),
                          scalar.offset + after.layout.scalarSize(scalar.type));
  for (uint64_t byte = std::min(old.offset, scalar.offset); isView && byte < end; ++byte)
    isView = before.usesByte(byte) && after.usesByte(byte);
  return isView ? "" : formatted("changes from {} to {}", oldType, type);
}

/// Reports the first conflict. The later ones tend to follow from it.
void compareLayouts(const Resource &touched, const Resource *used, const Resource &after,
                    Changes &changes) {
  for (const Part &scalar : after.usedScalars()) {
    std::vector<Part> parts = touched.usedPartsAt(scalar.offset);
    auto fits = [&](const Part &old) { return conflictOf(touched, old, after, scalar).empty(); };
    if (std::ranges::any_of(parts, fits) ||
        (parts.empty() && (scalar.isGuess || after.assumedOffsets.contains(scalar.offset))))
      continue;
    std::string name =
        formatted("the member {}at byte {} of {}", after.nameOf(scalar), scalar.offset, after.name);
    return changes.add(parts.empty() ? "only the second version uses " + name
                                     : name + " " + conflictOf(touched, parts[0], after, scalar));
  }
  // A wider stride can leave the second version with some of the original's bytes and no others.
  for (const Part &scalar : used ? used->usedScalars() : std::vector<Part>())
    if (!after.usedPartsAt(scalar.offset).empty() && !after.usesByte(scalar.offset))
      return changes.add(formatted("the member {}at byte {} of {} lies in the second version's "
                                   "padding",
                                   used->nameOf(scalar), scalar.offset, used->name));
}

} // namespace

void compareResources(const Version &original, const Version &second, Changes &changes) {
  std::map<std::string, Resource> touched = resourcesOf(original, false),
                                  used = resourcesOf(original, true);
  for (const auto &entry : resourcesOf(second, true)) {
    const std::string &key = entry.first;
    const Resource &after = entry.second;
    auto found = touched.find(key);
    if (found == touched.end()) {
      std::vector<Part> scalars = after.usedScalars();
      if (scalars.empty() || !std::ranges::all_of(scalars, [&](const Part &each) {
            return after.assumedOffsets.contains(each.offset);
          }))
        changes.add("only the second version uses " + after.name);
      continue;
    }
    const Resource &before = found->second;
    for (const std::string &kind : after.kinds)
      if (std::ranges::none_of(before.kinds, [&](const auto &old) { return serves(old, kind); }))
        changes.add(
            formatted("{} changes from {} to {}", before.name, *before.kinds.begin(), kind));
    if (after.descriptorCount > before.descriptorCount)
      changes.add(formatted(
          "{} grows from {} to {}", before.name, counted(before.descriptorCount, "descriptor"),
          after.descriptorCount == kUnbounded ? "a runtime array"
                                              : std::to_string(after.descriptorCount)));
    compareLayouts(before, used.contains(key) ? &used.at(key) : nullptr, after, changes);
  }
}

} // namespace spvrt::interface
