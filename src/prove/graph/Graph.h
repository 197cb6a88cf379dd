#pragma once

#include "model/scalar/Program.h"
#include "prove/graph/Table.h"

#include <array>
#include <memory_resource>
#include <unordered_map>

namespace spvrt::prove {

using scalar::Arithmetic;
using scalar::kOpaque;
using scalar::Width;

/// A node of a Graph. Equal terms have equal values on all inputs.
using Term = scalar::Value;
using Terms = std::vector<Term>;
constexpr Term kNoTerm = 0, kFalse = 1, kTrue = 2;
/// The width of the contents of a memory, and of the history of effects.
constexpr Width kMemory = 255;

/// Thrown when a graph has taken all the steps that it was given.
struct OverBudget {};

enum class Kind : uint8_t {
  /// `data` has the bits.
  Constant,
  /// `data` tells one from another.
  Undefined,
  /// `tag` is the SpecId, and `data` the default.
  Specialization,
  /// `data` is the StageKey.
  Input,
  /// `op` on the operands. `data` is not 0 under decorations that change how it rounds.
  Arithmetic,
  /// `data`, plus the products of pairs: a constant coefficient, and a Product or another term.
  Sum,
  Product,
  Dot,
  Pick,
  /// A node of a binary decision diagram: an atom, and the conditions for when it is true and
  /// false. An atom is any other term of width 1, and is an operand of nothing else.
  Condition,
  /// Pairs of a value and the condition under which it is the one. Exactly one condition holds.
  Merge,

  /// A descriptor's index and an offset, to which `data` is added. `tag` is a Place.
  Address,
  AddressBits,
  Length,
  Accessible,
  /// All memory before the shader runs.
  InitialMemory,
  /// Of a memory and an Address; Store has the value next. `data` is a scalar::Ordering.
  /// With `tag` 1, a load may not see the stores before it, as in a helper invocation.
  Load,
  Store,

  /// `tag` is among the graph's calls. A convergent one has a Token first.
  Call,
  /// The scalar `data` of the result of a Call.
  Part,
  /// Which invocations are here together: a path condition, their state, and the trip of each loop.
  Token,
  /// The outputs that are written, each an Output whose `data` is its StageKey.
  Outputs,
  Output,

  /// What a loop carries into any trip, and into its last. `tag` is the loop's class, and `data`
  /// that of the value, or kTripCounter.
  Carried,
  Final,
  /// Stands for a value while a loop is examined, and never in a result.
  Probe,
};

constexpr uint64_t kTripCounter = ~uint64_t{0};

/// The `tag` of an Address.
struct AddressTag {
  uint32_t memory : 24;
  /// In bytes. 0 if it is not known.
  uint32_t size : 8;
};

struct Node {
  Kind kind = Kind::Constant;
  Width width = kOpaque;
  Arithmetic op = Arithmetic::Add;
  uint32_t tag = 0;
  uint64_t data = 0;
  std::span<const Term> operands;
  /// These follow from the members above: whether an Undefined is among its subterms, and a bit for
  /// the depth of each loop whose Probe is.
  bool hasUndefined = false;
  uint32_t probes = 0;

  bool is(Arithmetic which) const { return kind == Kind::Arithmetic && op == which && data == 0; }
  bool isLike(const Node &other) const {
    return kind == other.kind && width == other.width && op == other.op && tag == other.tag &&
           data == other.data && operands.size() == other.operands.size();
  }
};

/// One step of a hash.
constexpr uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 32;
}

/// Whether its two operands may change places.
bool commutes(const Node &node);

/// A value and the condition under which it is taken.
struct Arm {
  Term value, guard;
};

/// One hash-consed graph of the values of both versions. It simplifies as it builds, by rules that
/// hold for all operands and that give no value to an undefined result.
///
/// Inputs are named by location, built-in, binding and byte, never by id. Integers are polynomials,
/// conditions are binary decision diagrams, and each buffer is a chain of stores. A value is
/// simplified for the path on which it is used, so `?:`, `if`, flags and early returns give one
/// term. A convergent operation takes its path condition and the trips of its loops as operands.
class Graph : public scalar::Builder {
public:
  struct Settings {
    /// How many nodes and operations on conditions it may make.
    uint64_t budget = UINT64_MAX;
    /// It also stays within this, to which `earn` adds.
    uint64_t allowance = UINT64_MAX / 2;
    /// A float operation is equal only to itself, as under float controls.
    bool keepsFloats = false;
    /// Compound conditions become atoms, so that none can grow exponentially.
    bool isCoarse = false;
  };
  explicit Graph(Settings settings);

  /// By value, since building moves the nodes. The operands stay where they are.
  Node operator[](Term term) const { return nodes[term]; }
  Kind kindOf(Term term) const { return nodes[term].kind; }
  size_t size() const { return nodes.size(); }
  void spend(uint64_t steps);
  void earn(uint64_t steps) { settings.allowance += steps; }

  /// The node as it is given, with no rule applied.
  Term intern(Node node);
  Term intern(Node node, std::initializer_list<Term> operands) {
    node.operands = operands;
    return intern(node);
  }
  /// The same, but a node of width 1 becomes the condition that it is true.
  Term opaque(Node node);
  Term opaque(Node node, std::initializer_list<Term> operands) {
    node.operands = operands;
    return opaque(node);
  }
  /// What `term` computes, of other operands.
  Term rebuild(Term term, std::span<const Term> operands);

  Term constant(Width width, uint64_t bits) override;
  std::optional<uint64_t> bitsOf(Term term) const {
    return kindOf(term) == Kind::Constant ? std::optional(nodes[term].data) : std::nullopt;
  }
  Term apply(Arithmetic op, Width width, std::span<const Term> operands) override;
  Width widthOf(Term term) const override { return nodes[term].width; }
  /// `number` after so many shifts right by one bit. `times` has 32 bits.
  Term halve(Term number, Term times);
  Term dot(std::span<const Term> factors);
  /// The constant that a term gives if functions such as `sin` round to nearest, or else the term.
  Term evaluateFunctions(Term term, int depth = 0);
  /// `operands` starts with the index.
  Term pick(std::span<const Term> operands);

  // Conditions.cpp

  Term ifThenElse(Term condition, Term then, Term otherwise);
  Term both(Term a, Term b) { return ifThenElse(std::max(a, b), std::min(a, b), kFalse); }
  Term either(Term a, Term b) { return ifThenElse(std::max(a, b), kTrue, std::min(a, b)); }
  Term negate(Term a) { return ifThenElse(a, kFalse, kTrue); }
  Term differ(Term a, Term b) { return ifThenElse(a, negate(b), b); }
  bool implies(Term a, Term b) { return ifThenElse(a, b, kTrue) == kTrue; }
  /// A condition that agrees with `condition` wherever `care` holds, and depends on nothing else.
  Term constrain(Term condition, Term care);
  /// The condition that an atom is true.
  Term conditionOf(Term atom) { return intern({Kind::Condition, 1}, {atom, kTrue, kFalse}); }
  /// The atom of a condition that is no more than that or its negation. Else the term itself.
  Term atomOf(Term term) const {
    const Node &node = nodes[term];
    return node.kind == Kind::Condition && node.operands[1] <= kTrue && node.operands[2] <= kTrue
               ? node.operands[0]
               : term;
  }
  /// The condition under which `condition` depends on an atom.
  Term dependsOn(Term condition, Term atom);
  /// The newest of its atoms.
  Term topOf(Term condition) const {
    return condition <= kTrue ? kNoTerm : nodes[condition].operands[0];
  }
  void addAtoms(Term condition, Terms &atoms) const;

  /// Wherever `care` holds, exactly one guard does.
  Term merge(std::span<const Arm> arms, Term care);
  /// A term that equals `term` wherever `care` holds, without the arms that are not taken there.
  Term prune(Term term, Term care);
  /// One that is always taken, unless `term` is a Merge.
  std::vector<Arm> armsOf(Term term) const;

  // Memory.cpp

  Term address(AddressTag place, Term descriptor, Term offset);
  Term load(Term memory, Term address, Width width, uint64_t ordering);
  Term store(Term memory, Term address, Term value, uint64_t ordering);

  struct Call {
    spv::Op opcode;
    binary::Effect effect;
    bool isConvergent;
    std::string key;
  };
  /// The tag of all calls with this key.
  uint32_t findCall(const scalar::Call &call);
  const Call &callOf(const Node &node) const { return calls[node.tag]; }

  /// Whether a rule has rounded a float constant, or taken one float operation for another.
  bool hasFoldedFloats = false;

private:
  struct Polynomial;
  Polynomial expand(Term term) const;
  Term collect(Polynomial polynomial, Width width);
  /// `a + factor * b`.
  Term addMultiple(Term a, Term b, uint64_t factor);
  Term multiply(Term a, Term b);
  Term equal(Term a, Term b);
  Term less(Arithmetic op, Term a, Term b);
  Term bitwise(Arithmetic op, Term a, Term b);
  std::optional<Term> simplifyInteger(Arithmetic op, Width width, std::span<const Term> operands);
  std::optional<Term> simplifyFloat(Arithmetic op, Width width, std::span<const Term> operands);
  std::optional<Term> fold(Arithmetic op, Width width, std::span<const Term> operands,
                           bool approximates = false);
  std::optional<Term> applyToArms(Arithmetic op, Width width, std::span<const Term> operands);
  Term plain(Arithmetic op, Width width, std::initializer_list<Term> operands) {
    return opaque({Kind::Arithmetic, width, op}, operands);
  }
  Term orderExtreme(Term condition, Term then, Term otherwise);
  Term assign(Term condition, Term atom, bool value);

  Term cofactor(Term condition, Term atom, bool value) const {
    return topOf(condition) == atom ? nodes[condition].operands[value ? 1 : 2] : condition;
  }
  Term decide(Term atom, Term then, Term otherwise) {
    return then == otherwise ? then : intern({Kind::Condition, 1}, {atom, then, otherwise});
  }

  /// The results of operations on conditions, by their three operands.
  class Memo {
  public:
    using Key = std::array<Term, 3>;
    Term find(Key key) { return entryOf(key).result; }
    Term insert(Key key, Term result) { return (entryOf(key) = {key, result}).result; }

  private:
    struct Entry {
      Key key;
      Term result;

      explicit operator bool() const { return result != kNoTerm; }
      uint64_t hash() const { return mix(mix(0, uint64_t{key[0]} << 32 | key[1]), key[2]); }
    };
    Entry &entryOf(Key key) {
      return table.find(std::ranges::max(key), Entry{key}.hash(),
                        [&](const Entry &entry) { return entry.key == key; });
    }
    Table<Entry, 4> table;
  };

  struct Interned {
    Term term;
    uint32_t ownHash;

    explicit operator bool() const { return term != kNoTerm; }
    uint64_t hash() const { return ownHash; }
  };

  Settings settings;
  uint64_t spent = 0;
  std::vector<Node> nodes;
  std::pmr::monotonic_buffer_resource arena;
  Table<Interned, 4> interned;
  Memo decisions, restrictions;
  std::vector<Call> calls;
  std::unordered_map<std::string, uint32_t> callTags;
};

} // namespace spvrt::prove
