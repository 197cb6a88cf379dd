#pragma once

#include "model/contract/Contract.h"
#include "prove/execute/Execution.h"

#include <memory>

namespace spvrt::prove {

/// Each store with an unknown index costs as much as its array has cells. Where that is too much,
/// this is the choice of scalar::Choices::mostCells.
constexpr uint32_t kFewCells = 24;

/// The scalar forms of one entry point in two versions.
struct Programs {
  /// It also fixes the specialization constants that it must, to know the size of each value.
  /// Throws model::Unsupported.
  Programs(const model::Entry &original, const model::Entry &second, scalar::Choices choices = {},
           const model::Premises *premises = nullptr);
  Programs(const Programs &) = delete;

  /// Whether either stores to an unknown one of many cells.
  bool hasLargeArrays() const;
  bool hasLoops() const { return !outlines[0].loops.empty() || !outlines[1].loops.empty(); }
  /// The SpecIds that either version uses, fixed or not.
  std::set<uint32_t> specIds() const;

  std::array<const model::Entry *, 2> entries;
  scalar::Choices choices;
  std::array<scalar::Program, 2> forms;
  std::array<Outline, 2> outlines;
  Memories memories;
  /// What the host guarantees. May be null.
  const model::Premises *premises = nullptr;
};

/// The premises of the programs, as terms.
Assumed assume(const Programs &programs, Graph &graph);

/// Makes a solver for a graph. It may take the given conditions as facts, and counts `steps` down.
using MakeSolver =
    std::function<std::unique_ptr<Solver>(Graph &, const Terms &facts, uint64_t &steps)>;

/// Both versions, executed into one graph.
class Pair {
public:
  struct Settings {
    Strategy strategy;
    bool isCoarse = false;
    MakeSolver makeSolver;
    uint64_t *solverSteps = nullptr;
    /// It gives up as soon as it takes many steps for each operation that it executes.
    bool givesUpEarly = false;
  };
  /// Throws OverBudget.
  Pair(const Programs &programs, const Settings &settings);
  Pair(const Pair &) = delete;

  /// For each term, whether what a version leaves behind depends on it.
  std::vector<bool> findLive(size_t version, bool withObligations = false) const;
  /// For each term, whether any of `pending` is made from it in a version.
  std::vector<bool> findSubterms(size_t version, Terms pending) const;
  /// Whether the original uses what nothing has written.
  bool computesWithUndefined() const;
  /// What a symbol of a loop is made from in a version. Empty for another term.
  Terms definitionOf(size_t version, Term symbol) const;

  const Programs &programs;
  const Strategy strategy;
  Graph graph;
  /// What holds wherever the original is defined.
  Terms facts;
  std::unique_ptr<Solver> solver;
  LoopClasses classes;
  std::array<Behavior, 2> behaviors;

private:
  /// By the class in a symbol's tag, and by the symbol.
  std::array<std::map<uint32_t, const LoopClasses::Loop *>, 2> loops;
  std::array<std::multimap<Term, const LoopClasses::Value *>, 2> values;
};

} // namespace spvrt::prove
