#pragma once

#include "model/view/Newer.h"
#include "model/view/Scalar.h"
#include "spirv/binary/Module.h"

#include <map>
#include <stdexcept>

namespace spvrt::model {

using binary::Id;
using binary::Instruction;
using binary::Trait;
using spv::Decoration;
using spv::Op;
using spv::StorageClass;

/// Thrown where a valid module has something that cannot be worked out, such as the length of an
/// array. The message names it.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The bits of specialization constants, by SpecId.
using Specializations = std::map<uint32_t, uint64_t>;

/// Stands for an id itself, where a member of a struct may be named.
constexpr uint32_t kWhole = ~0U;

/// What the grammar calls an enumerant of a kind such as `BuiltIn`, or else its number.
std::string enumerantName(std::string_view kind, uint32_t value);

/// Whether it is an OpExtInst of GLSL.std.450.
bool isStd450(const Instruction &instruction);

/// The names, decorations, types and constants of a valid module, under one specialization. It
/// refers to the words that it was made from, and never changes.
class Module {
public:
  struct Decorated {
    Id target;
    uint32_t member;
    Decoration kind;
    WordSpan arguments;
  };

  /// Throws Unsupported if the words cannot be parsed.
  explicit Module(WordSpan words, Specializations specializations = {});

  const binary::Module &module() const { return parsed; }
  const Specializations &specializations() const { return given; }
  /// The definition of an id that the module uses.
  const Instruction &operator[](Id id) const { return *parsed.definition(id); }
  std::span<const Instruction> instructions() const { return parsed.instructions(); }
  /// The instructions before the first function.
  std::span<const Instruction> globals() const { return parsed.instructions().first(globalCount); }
  /// Counted from 1.
  uint32_t numberOf(const Instruction &instruction) const {
    return &instruction - parsed.instructions().data() + 1;
  }
  const std::vector<const Instruction *> &entryPoints() const { return entries; }
  bool hasCapability(spv::Capability capability) const;
  spv::MemoryModel memoryModel() const { return model; }
  /// Whether an instruction only carries debug information.
  bool isRemark(const Instruction &instruction) const;

  /// The debug name, or nothing.
  std::string name(Id id, uint32_t member = kWhole) const;
  /// The debug name in quotes and followed by a space, or nothing.
  std::string quotedName(Id id, uint32_t member = kWhole) const;
  /// With those of its decoration groups.
  std::span<const Decorated> decorations(Id id, uint32_t member = kWhole) const;
  /// The first parameter of a decoration, or 0 if it has none.
  std::optional<uint32_t> decoration(Id id, Decoration which, uint32_t member = kWhole) const;

  // Types

  /// Has no bits unless `type` is a number or a boolean, which counts as 32 bits.
  Scalar scalar(Id type) const;
  /// Such as `float32` or `uint8`; for other types, the name of their instruction.
  std::string scalarName(Id type) const;
  bool isArray(Id type) const;
  bool isPointer(Id type) const { return type && (*this)[type].has(Trait::PointerType); }
  /// A pointer into PhysicalStorageBuffer.
  bool isAddress(Id type) const;
  /// Of an array, a vector or a matrix, or what a pointer points to. Throws Unsupported.
  Id element(Id type) const;
  /// The type of a struct's member, or else of any element.
  Id part(Id type, uint32_t index) const {
    return (*this)[type].opcode() == Op::OpTypeStruct ? (*this)[type].operand(index)
                                                      : element(type);
  }
  /// The scalar type of a vector or a matrix, or else the type itself.
  Id component(Id type) const;
  /// What is left of a type without its arrays.
  Id withoutArrays(Id type) const;
  /// Of an array, a vector or a matrix. 0 for a runtime array. Throws Unsupported.
  uint32_t length(Id type) const;

  // Variables and pointers

  /// What a variable holds. Throws Unsupported if it does not say.
  Id contents(Id variable) const;
  /// Of a variable or another pointer.
  StorageClass storage(Id pointer) const {
    return StorageClass((*this)[(*this)[pointer].type].operand(0));
  }
  /// 0 if the variable has none.
  Id initializer(Id variable) const;
  /// The pointer of which `pointer` is an access chain or a copy, or 0.
  Id baseOf(Id pointer) const;
  /// The variable, parameter or other pointer from which access chains and copies lead to
  /// `pointer`.
  Id rootOf(Id pointer) const;

  // Constants

  /// The scalars of a constant, after specialization. Empty if they are not known, or if it is a
  /// composite of composites.
  std::span<const uint64_t> value(Id id) const;

private:
  void addAnnotation(const Instruction &instruction);
  std::vector<uint64_t> evaluate(const Instruction &instruction) const;
  std::vector<uint64_t> evaluateOperation(const Instruction &instruction) const;

  binary::Module parsed;
  Specializations given;
  size_t globalCount = 0;
  spv::MemoryModel model = spv::MemoryModel::GLSL450;
  std::vector<const Instruction *> entries;
  /// Sorted by target and member, as are the names.
  std::vector<Decorated> decorated;
  std::vector<std::pair<std::pair<Id, uint32_t>, const Instruction *>> names;
  /// For each id: whether it or a member is decorated, and where its scalars lie in `scalars`.
  std::vector<bool> isDecorated;
  std::vector<std::pair<uint32_t, uint32_t>> values;
  std::vector<uint64_t> scalars;
};

} // namespace spvrt::model
