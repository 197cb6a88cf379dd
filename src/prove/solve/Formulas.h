#pragma once

#include "prove/graph/Graph.h"

#include <z3++.h>

namespace spvrt::prove {

/// Thrown for a term that is too large or too deep to be worth a query.
struct TooHard {};

/// Turns terms into Z3's formulas. Whatever it does not interpret is an unknown function of its
/// operands, and so is an operation outside its domain.
class Formulas {
public:
  /// It stops at `mostTerms`. Without `usesIeee`, float arithmetic is not interpreted.
  Formulas(Graph &graph, z3::context &context, size_t mostTerms, bool usesIeee)
      : graph(graph), context(context), mostTerms(mostTerms), usesIeee(usesIeee) {}
  virtual ~Formulas() = default;

  /// For a number or a condition. Throws TooHard.
  z3::expr operator[](Term term);

protected:
  /// A load reads from a function that stands for its memory as it is then.
  virtual z3::expr load(const Node &node);
  /// Hears of each operation on floats that IEEE 754 decides.
  virtual void noteFloat(const z3::expr & /*number*/) {}

  z3::sort sortOf(Width width) { return width == 1 ? context.bool_sort() : context.bv_sort(width); }
  z3::expr unknown(const std::string &name, Width width, const std::vector<z3::expr> &arguments);
  /// The index of the descriptor and the offset.
  std::vector<z3::expr> placeOf(Term address);

  Graph &graph;
  z3::context &context;

private:
  z3::expr translate(Term term);
  std::optional<z3::expr> integer(const Node &node, const std::vector<z3::expr> &operands);
  std::optional<z3::expr> compareFloats(const Node &node, const std::vector<z3::expr> &operands);
  std::optional<z3::expr> ieee(const Node &node, const std::vector<z3::expr> &operands);

  size_t mostTerms, depth = 0;
  bool usesIeee;
  std::unordered_map<Term, z3::expr> translated;
};

/// One that turns floats and unknown functions into bits first, which is several times as fast.
z3::solver makeSolver(z3::context &context);

/// Decides a formula within so many of Z3's steps, and takes those that it used from `steps`.
z3::check_result check(z3::solver &solver, uint64_t &steps, uint64_t most, double seconds);

} // namespace spvrt::prove
