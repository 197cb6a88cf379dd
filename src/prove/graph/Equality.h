#pragma once

#include "prove/graph/Graph.h"

#include <map>

namespace spvrt::prove {

/// Decides what the rules of the graph leave open. An answer of false means only "not shown".
class Solver {
public:
  virtual ~Solver() = default;
  /// Whether the terms are equal wherever `care` holds.
  virtual bool areEqual(Term a, Term b, Term care) = 0;
};

/// Shows terms to be equal where a condition holds, by congruence and by splitting into the arms
/// of merges. An answer of false means only "not shown".
class Equality {
public:
  /// With `refines`, the first term is the original's, and matches anything where it is undefined.
  Equality(Graph &graph, bool refines, Solver *solver)
      : graph(graph), refines(refines), solver(solver) {}

  bool holds(Term a, Term b, Term care);
  /// Whether the original's condition holds wherever that of the second version does.
  bool covers(Term original, Term second);

  /// Whether the second version has a value where the original has an operation outside its domain,
  /// or leaves an output unwritten.
  bool hasFilledIn = false;
  /// The pairs of different terms that were found to be one operation on equal operands.
  std::vector<std::pair<Term, Term>> congruent;

private:
  bool compare(Term a, Term b, Term care);
  bool isImpossible(Term condition);
  bool compareArms(Term a, Term b, Term care);
  bool compareOperands(Term a, Term b, Term care);
  bool compareOutputs(const Node &a, const Node &b, Term care);
  bool compareSums(Term a, Term b, Term care);
  bool splitOperand(Term a, Term b, Term care);
  /// `care`, and what is known of how the atoms of two sets of conditions correspond.
  Term link(std::span<const Term> first, std::span<const Term> second, Term care);

  Graph &graph;
  bool refines;
  Solver *solver;
  uint32_t depth = 0;
  struct Hash {
    size_t operator()(const std::array<Term, 3> &key) const {
      return mix(mix(0, uint64_t{key[0]} << 32 | key[1]), key[2]);
    }
  };
  std::unordered_map<std::array<Term, 3>, bool, Hash> known;
};

} // namespace spvrt::prove
