#pragma once

#include "model/scalar/Operations.h"
#include "model/view/Module.h"

#include <map>
#include <set>
#include <stdexcept>

// What a host guarantees of the inputs that it sends, as expressions in GLSL's syntax.

namespace spvrt::model {

/// A value with its type. A boolean has one bit.
struct Typed {
  scalar::Value value = 0;
  Scalar type;
};
constexpr Scalar kBoolean{Scalar::Kind::Unsigned, 1};

/// The conjunction of some assumptions.
class Contract {
public:
  /// How a name is written, and what it stands for.
  struct Name {
    enum class Form : uint8_t {
      /// A member of a block, or a specialization constant.
      Plain,
      /// `spec(3)`
      SpecId,
      /// `length(Source)` or `source.length()`
      Length,
      /// `dispatch.x`
      Dispatch,
    };
    Form form = Form::Plain;
    /// What stands in the parentheses, or after `dispatch.`.
    std::string text;

    std::string spelling() const;
    bool operator==(const Name &) const = default;
  };

  /// One operand of the outermost `&&` of an assumption.
  struct Clause {
    std::string text;
    uint32_t root = 0;
    /// Indices into `names`.
    std::set<uint32_t> names;
  };

  /// The error is `Usage`, and quotes the assumption.
  static Result<Contract> parse(std::span<const std::string> assumptions);

  /// The condition that a clause is true and uses no undefined result. Integers of up to 32 bits do
  /// not wrap. `values` has one for each of `names`, and `parts` gets every subexpression. Throws
  /// TypeError.
  scalar::Value build(scalar::Builder &builder, const Clause &clause, std::span<const Typed> values,
                      std::vector<Typed> *parts = nullptr) const;

  /// If the clause equates an integer name with an expression of the others, and so fixes its
  /// bits: that name, and the expression.
  std::optional<std::pair<uint32_t, scalar::Value>>
  buildDefinition(scalar::Builder &builder, const Clause &clause,
                  std::span<const Typed> values) const;

  /// The integer literals of a clause.
  std::set<uint64_t> integersIn(const Clause &clause) const;

  /// An operator for integers was given a float.
  struct TypeError : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  std::vector<Name> names;
  std::vector<Clause> clauses;

private:
  // clang-format off
  enum class Operator : uint8_t {
    Literal, Name, Choose, Or, And, Not, Negate, Complement,
    Equal, Unequal, Less, LessEqual, Greater, GreaterEqual,
    Add, Subtract, Multiply, Divide, Min, Max,
    // For integers only
    Remainder, BitOr, BitXor, BitAnd, ShiftLeft, ShiftRight, FindMsb, BitCount,
  };
  // clang-format on

  struct Node {
    Operator op = Operator::Literal;
    /// Earlier nodes.
    std::vector<uint32_t> operands;
    /// The bits of a literal, or the index of a name.
    uint64_t data = 0;
    Scalar type;
    /// Where it stands in its assumption.
    size_t begin = 0, end = 0;
  };

  class Parser;
  class Evaluator;

  void addNames(uint32_t node, std::set<uint32_t> &found) const;

  std::vector<Node> nodes;
};

/// The input that a name of a contract stands for.
struct HostInput {
  enum class Kind : uint8_t { Member, Length, Constant, Workgroups };
  Kind kind = Kind::Member;
  Scalar type = kUint32;
  /// The SpecId, or the axis.
  uint32_t number = 0;
  /// The value that the run gives a constant.
  uint64_t bits = 0;
  /// Not set for the push constants.
  std::optional<std::pair<uint32_t, uint32_t>> setAndBinding;
  /// Of a member or a runtime array in its block.
  uint64_t offset = 0, stride = 0;

  /// Whether a member or a runtime array lies in the block of this variable.
  bool liesIn(const Module &module, Id variable) const;
};

/// A contract as one entry point understands it. It has only the clauses whose names all fit.
struct Premises {
  Contract contract;
  /// For each of its names. Not set where the prover cannot tell which input it is.
  std::vector<std::optional<HostInput>> inputs;
};

/// By the name of the entry point.
struct PremisesByEntry : std::map<std::string, Premises> {
  /// Null if it has none.
  const Premises *of(const std::string &entryPoint) const {
    auto found = find(entryPoint);
    return found == end() ? nullptr : &found->second;
  }
};

} // namespace spvrt::model
