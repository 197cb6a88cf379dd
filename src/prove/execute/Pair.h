#pragma once

#include "prove/execute/Execution.h"

#include <memory>

namespace spvrt::prove {

/// The scalar forms of one entry point in two versions.
struct Programs {
  /// It gives values to the specialization constants in `fixed`, and to those that it must to know
  /// the size of each value. Throws model::Unsupported.
  Programs(const model::Entry &original, const model::Entry &second, std::set<uint32_t> fixed = {});
  Programs(const Programs &) = delete;

  /// The SpecIds that either version uses, fixed or not.
  std::set<uint32_t> specIds() const;

  std::array<const model::Entry *, 2> entries;
  std::set<uint32_t> fixed;
  std::array<scalar::Program, 2> forms;
  std::array<Outline, 2> outlines;
  Memories memories;
};

/// Makes a solver for a graph, which may take the given conditions as facts.
using MakeSolver = std::function<std::unique_ptr<Solver>(Graph &, const Terms &facts)>;

/// Both versions, executed into one graph.
class Pair {
public:
  struct Settings {
    Strategy strategy;
    bool isCoarse = false;
    MakeSolver makeSolver;
  };
  /// Throws OverBudget.
  Pair(const Programs &programs, const Settings &settings);
  Pair(const Pair &) = delete;

  /// For each term, whether what a version leaves behind depends on it.
  std::vector<bool> findLive(size_t version, bool withObligations = false) const;
  /// Whether the original uses what nothing has written.
  bool computesWithUndefined() const;
  /// What a symbol of a loop is made from in a version. Empty for another term.
  Terms definitionOf(size_t version, Term symbol) const;

  const Programs &programs;
  Graph graph;
  /// What holds wherever the original is defined.
  Terms facts;
  std::unique_ptr<Solver> solver;
  LoopClasses classes;
  std::array<Behavior, 2> behaviors;

private:
  /// By the class in a symbol's tag, and by the symbol.
  std::array<std::multimap<uint32_t, const LoopClasses::Loop *>, 2> loops;
  std::array<std::multimap<Term, const LoopClasses::Value *>, 2> values;
};

} // namespace spvrt::prove
