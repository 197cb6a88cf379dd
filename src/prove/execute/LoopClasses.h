#pragma once

#include "prove/graph/Equality.h"

namespace spvrt::prove {

/// Sorts the loops of both versions, and the values that they carry, into classes by induction:
/// loops of one class make the same trips, and values of one class are equal on each trip.
///
/// All start in one class. Each round executes both versions with a symbol for each class, and
/// splits the classes whose members turn out to differ. A round that splits none proves them right.
class LoopClasses {
public:
  struct Value {
    uint32_t cell;
    /// Before the first trip, and after any trip that goes round.
    Term initial, next;
    Term carried, final;
    uint32_t newClass = 0;
  };
  /// One execution of a loop.
  struct Loop {
    /// The same in each round.
    uint32_t instance;
    bool isOriginal;
    uint32_t depth;
    Term entered, goesRound;
    std::vector<Value> values;
    /// The class that its Carried symbols have, and the one that its Final symbols get.
    uint32_t oldClass = 0, newClass = 0;
    /// It is part of the last trip of a loop around it.
    bool isInLastTrip = false;
  };

  LoopClasses(Graph &graph, Solver *solver)
      : graph(graph), exact(graph, false, solver), refining(graph, true, solver) {}

  uint32_t findInstance(uint32_t parent, uint32_t header, uint32_t pass);
  /// The classes that the previous round has found.
  uint32_t classOf(uint32_t instance, uint32_t depth) const;
  uint32_t classOf(uint32_t instance, uint32_t cell, Width width) const;
  /// Gives a loop and its values their new classes. The original's loops must come first.
  void add(Loop &loop);
  /// Returns whether any class was split.
  bool endRound();

  bool hasFilledIn() const { return refining.hasFilledIn; }
  const std::vector<std::pair<Term, Term>> &congruent() const { return refining.congruent; }

private:
  /// What defines a class: a pair of terms, which are its first member's.
  struct Class {
    uint32_t number;
    std::pair<Term, Term> terms;
    bool isOfOriginal;
    /// Those of its first member from the second version, which decide what the original's
    /// undefined values are.
    std::optional<std::pair<Term, Term>> refined;
  };
  /// The classes into which one class of the previous round has been split so far.
  struct Family {
    std::vector<Class> classes;
    std::map<std::pair<Term, Term>, size_t> byTerms;
    /// Versions tend to have their loops in the same order.
    size_t lastMatch = 0;
  };
  /// `within` is the new class of the loop around a value, and kNone for a loop itself.
  uint32_t classify(uint32_t within, uint32_t old, std::pair<Term, Term> terms,
                    std::pair<Term, Term> cares, bool isOriginal);

  Graph &graph;
  Equality exact, refining;
  std::map<std::array<uint32_t, 3>, uint32_t> instances;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> oldClasses, newClasses;
  std::map<std::pair<uint32_t, uint32_t>, Family> families;
  /// The numbers below it are the classes of the first round, one for each depth or width.
  uint32_t lastClass = 1 << 16;
  bool hasSplit = false;
};

} // namespace spvrt::prove
