#pragma once

#include "run/plan/Scalar.h"
#include "spirv/edit/Editor.h"

#include <map>
#include <stdexcept>
#include <unordered_map>

namespace spvrt::harness {

using binary::Id;
using binary::Instruction;
using edit::word;
using plan::Scalar;
using spv::Op;

/// Thrown where no run can be made of a valid module. It ends in `makeJobs`, as a skip.
struct Unrunnable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Thrown for an override that does not fit the module. It ends in `makeJobs`, as an error.
struct BadOverride : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The bits of specialization constants, by SpecId.
using Specializations = std::map<uint32_t, uint64_t>;

/// OpVariable or its untyped form, which older headers lack.
inline bool isVariable(const Instruction &instruction) {
  return instruction.opcode() == Op::OpVariable || instruction.spec->name == "UntypedVariableKHR";
}

/// Either type of cooperative matrix. Older headers lack the KHR form.
inline bool isMatrixType(const Instruction &instruction) {
  return instruction.opcode() == Op::OpTypeCooperativeMatrixNV ||
         instruction.spec->name == "TypeCooperativeMatrixKHR";
}

/// Looks up the names, decorations, types and constants of a valid module.
class Index {
public:
  /// Stands for an id itself, where a member of a struct may be named.
  static constexpr uint32_t kWhole = ~0U;

  Index(WordSpan words, const Specializations &specializations);

  const binary::Module &module() const { return parsed; }
  const Instruction &operator[](Id id) const { return *parsed.definition(id); }
  bool hasCapability(spv::Capability capability) const;

  std::string name(Id id, uint32_t member = kWhole) const;
  /// The first parameter of a decoration, or 0 if it has none.
  std::optional<uint32_t> decoration(Id id, spv::Decoration which, uint32_t member = kWhole) const;

  /// Has no bits unless `type` is a number or a boolean, which counts as 32 bits.
  Scalar scalar(Id type) const;
  bool isArray(Id type) const;
  /// Of an array, a vector or a matrix, or what a pointer points to.
  Id element(Id type) const;
  /// The scalar type of a vector or a matrix, or else the type itself.
  Id component(Id type) const;
  /// Of an array, a vector or a matrix. 0 for a runtime array.
  uint32_t length(Id type) const;
  /// What a variable holds.
  Id contents(Id variable) const;
  spv::StorageClass storage(Id variable) const {
    return spv::StorageClass((*this)[variable].operand(0));
  }
  bool isAddress(Id type) const;
  /// Whether an instruction only carries debug information.
  bool isRemark(const Instruction &instruction) const {
    return instruction.opcode() == Op::OpLine || instruction.opcode() == Op::OpNoLine ||
           (instruction.isExtInst() &&
            binary::isNonSemanticSet((*this)[instruction.operand(0)].string(0)));
  }
  /// The variable, parameter or other pointer from which access chains and copies lead to
  /// `pointer`.
  Id rootOf(Id pointer) const;

  /// The scalars of a constant, after specialization. Empty if they are not known.
  std::span<const uint64_t> value(Id id) const;

private:
  void addAnnotation(const Instruction &instruction);
  std::vector<uint64_t> evaluate(const Instruction &instruction,
                                 const Specializations &specializations) const;
  std::vector<uint64_t> evaluateOperation(const Instruction &instruction) const;

  using Key = std::pair<Id, uint32_t>;
  binary::Module parsed;
  std::map<Key, std::string_view> names;
  std::map<Key, std::map<uint32_t, uint32_t>> decorations;
  std::unordered_map<Id, std::vector<uint64_t>> values;
};

/// The bytes that a type takes without any padding.
uint64_t packedSize(const Index &index, Id type);

} // namespace spvrt::harness
