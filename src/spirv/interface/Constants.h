#pragma once

#include "spirv/interface/Code.h"

namespace spvrt::interface {

/// What is known of a value before the shader runs.
struct Value {
  /// A value only ever moves down this list.
  enum class State : uint8_t {
    NotReached,
    Undefined,
    /// A scalar with the given bits.
    Known,
    /// Follows from constants alone. The bits tell it from other such values.
    Constant,
    Varying,
  };

  State state = State::NotReached;
  uint64_t bits = 0;

  bool isConstant() const { return state == State::Known || state == State::Constant; }
  bool operator==(const Value &) const = default;
};

/// Conditional constant propagation through values, variables and calls. It finds the code that an
/// optimizer may fold or drop. Specialization constants count as varying.
class Constants {
public:
  explicit Constants(const Code &code);

  Value valueOf(Id id) const;
  /// Whether control can reach an instruction of the body.
  bool runs(const Instruction &inst) const { return reached.contains(code.blockOf(inst)); }
  /// Code::sourcesOf, less those that cannot arrive.
  std::vector<std::pair<Id, const Instruction *>> sourcesOf(const Instruction &inst) const;

private:
  void update(Id id, Value value);
  void enter(const Instruction &caller, Id function);
  void branch(const Instruction &terminator);
  Value evaluate(const Instruction &inst) const;
  Value partOf(Id id, const Path &path, unsigned depth) const;
  Value loaded(const Instruction &load, const Path &path, unsigned depth) const;

  const Code &code;
  const Declarations &declared;
  std::vector<Value> values;
  std::set<Id> reached;
  std::set<std::pair<Id, Id>> edges;
  bool changed = true;
};

} // namespace spvrt::interface
