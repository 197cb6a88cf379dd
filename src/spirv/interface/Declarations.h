#pragma once

#include "spirv/binary/Module.h"

#include <map>
#include <optional>

namespace spvrt::interface {

using binary::Id;
using binary::Instruction;
using spv::Decoration;
using spv::Op;
using spv::StorageClass;

/// Indices into a composite, outermost first.
using Path = std::vector<uint32_t>;
/// An index that is not known before the shader runs.
constexpr uint32_t kAnyIndex = ~0u;
/// The length of a runtime array.
constexpr uint32_t kUnbounded = ~0u;
/// In place of a member's index: the id itself.
constexpr uint32_t kNoMember = ~0u;

/// Whether two parts of one composite can share a scalar.
bool overlaps(const Path &left, const Path &right);
/// Whether `inner` is sure to lie within `outer`.
bool covers(const Path &outer, const Path &inner);
Path joined(Path outer, const Path &inner);
Path withoutFirst(const Path &path, size_t count);
/// The operands of `inst` from `first` on, which take one word each.
Path operandsFrom(const Instruction &inst, size_t first);

/// What the grammar calls an enumerant of a kind such as `BuiltIn`.
std::string enumerantName(std::string_view kind, uint32_t value);
/// Whether the name of the instruction, or of the extended one that it calls, contains `part`.
bool nameContains(const Instruction &inst, std::string_view part);

/// Answers questions on a module's types, variables, names and decorations.
class Declarations {
public:
  struct Decorated {
    Decoration kind;
    WordSpan arguments;
  };

  explicit Declarations(const binary::Module &module);

  const binary::Module &module;

  /// The definition of an id that the module uses.
  const Instruction &operator[](Id id) const { return *module.definition(id); }

  std::span<const Decorated> decorations(Id id, uint32_t member = kNoMember) const;
  /// The first argument of a decoration that is present, or 0 if it takes none.
  std::optional<uint32_t> decoration(Id id, Decoration kind, uint32_t member = kNoMember) const;
  /// The debug name in quotes and followed by a space, or nothing.
  std::string quotedName(Id id, uint32_t member = kNoMember) const;

  /// The value of a scalar constant, or the default of a specialization constant.
  std::optional<uint64_t> literal(Id id) const;

  bool isPointer(Id type) const;
  /// An image, a sampler or another type whose values stand for a descriptor.
  bool isHandle(Id type) const;
  bool isArray(Id type) const;
  /// How many members, elements, columns or components a type has; 0 if it is no composite.
  uint32_t partCount(Id type) const;
  Id partType(Id type, uint32_t index) const;
  /// What is left of a type without its vectors, matrices and arrays.
  Id scalarOf(Id type) const;
  /// Such as `float32` or `uint8`; for other types, the name of their instruction.
  std::string scalarName(Id type) const;

  bool isVariable(Id id) const;
  /// Of a pointer value.
  StorageClass storageOf(Id pointer) const;
  /// The type that a pointer value points to; 0 if an untyped pointer does not say.
  Id pointeeOf(Id pointer) const;

private:
  std::map<std::pair<Id, uint32_t>, std::vector<Decorated>> decorated;
  std::map<std::pair<Id, uint32_t>, std::string_view> names;
};

} // namespace spvrt::interface
