#pragma once

#include "spirv/structurize/Structurize.h"
#include "spirv/structurize/Sweep.h"

#include <optional>
#include <set>

namespace spvrt::structurize {

/// Forms the constructs of a graph whose cycles have one entry each.
///
/// It walks regions: code that is entered at one block and left only for the exits of its scope.
/// Each construct splits off further regions, which are its arms, its body or its continue
/// construct.
class Builder {
public:
  explicit Builder(Structure &structure) : graph(structure.graph), changes(structure.changes) {}
  void run();

private:
  struct Region {
    Index entry;
    Scope scope;
  };

  // Structurize.cpp
  void step(Index block, const Scope &scope);
  /// The distinct targets of a block's forward edges that make it need a merge instruction.
  std::vector<Index> choicesOf(Index block, const Scope &scope) const;
  /// The declared merge block, or the exit of `scope` through which edges to it now go.
  Index declaredMerge(Index header, const Scope &scope) const;
  /// The construct up to the declared merge block, if that can be had.
  std::optional<Sweep> sweepAsDeclared(Index header, const Scope &scope, ConstructKind kind) const;
  /// Those blocks of `among` that forward edges within it reach from `start`, itself included.
  std::vector<Index> blocksFrom(Index start, std::set<Index> among) const;
  /// Declares the block at which `sweep` ends, or one that is added, and walks on from there.
  Change close(Index header, const Scope &scope, const Sweep &sweep);
  void report(Change change, const Scope &scope);
  void dropDeclaration(Index block);

  // Selections.cpp
  void makeSelection(Index header, const Scope &scope);
  Sweep sweepSelection(Index header, const Scope &scope, ConstructKind kind) const;
  void addCaseBlocks(Index header, const Scope &inner);
  void sortCases(Index header, std::span<const Sweep::Arm> cases);

  // Loops.cpp
  void makeLoop(Index header, const Scope &scope);
  std::set<Index> cycleOf(Index header) const;
  Sweep sweepLoop(Index header, const Scope &scope, const std::set<Index> &cycle) const;
  bool canEndLoop(Index block, Index header) const;
  bool startsContinueConstruct(Index block, Index header, const std::set<Index> &cycle) const;
  Index chooseContinueTarget(Index header, const std::set<Index> &cycle);

  Graph &graph;
  std::vector<Change> &changes;
  std::vector<Region> pending;
  /// For each selector, the change that brought it in.
  std::map<Index, size_t> changeOfSelector;
};

} // namespace spvrt::structurize
