#pragma once

#include "prove/execute/Cells.h"
#include "prove/execute/LoopClasses.h"
#include "prove/execute/Memories.h"

namespace spvrt::prove {

/// A usual limit for Strategy::constantTrips.
constexpr uint32_t kConstantTrips = 64;

/// How an execution treats loops and undefined values.
struct Strategy {
  /// A loop whose exit constants decide is unrolled, if it makes at most so many trips.
  uint32_t constantTrips = 0;
  /// If not 0, every loop is unrolled so often, and the paths that go on are left out.
  uint32_t boundedTrips = 0;
  /// Those who leave a loop on its first trip are set apart, so that all later trips know what the
  /// first has tested.
  bool splitsFirstExit = false;
  /// A loop that does nothing but count up to a bound is known to end at that bound.
  bool countsTrips = false;
  /// The second version's undefined values are the original's. Else each is one of its own.
  bool sharesUndefined = false;
};

/// The behavior is undefined unless `condition` holds wherever `path` does.
struct Obligation {
  scalar::Requirement requirement;
  Term condition, path;
  uint32_t instruction;
};

/// What one version does, for all inputs at once.
struct Behavior {
  /// The condition under which it ends.
  Term ends = kFalse;
  /// At its end: an Outputs, and each chain of Memories.
  Term outputs = kNoTerm;
  Terms chains, modeOperands;
  std::vector<Obligation> obligations;
  /// With the number of the instruction that heads each.
  std::vector<std::pair<LoopClasses::Loop, uint32_t>> loops;
  /// What holds on all inputs: the last trip of a loop leaves it.
  Terms facts;
  /// Each operation that was executed, with each term that it gave. A store gives its memory.
  std::vector<std::pair<scalar::Value, Term>> trace;
  /// The constants that were written to cells, each with the instruction that did it.
  std::vector<std::pair<Term, uint32_t>> assignments;
  /// Whether any path reaches each block.
  std::vector<bool> isReached;
  /// The number and the chain of each of its memories.
  std::vector<Memories::Shared> memories;
};

/// What is known of a program's loops and cells before it is executed.
struct Outline {
  explicit Outline(const scalar::Program &program);

  struct Loop {
    /// The cells and the memories that it may change, and whether it has other effects.
    std::vector<uint32_t> cells, memories;
    bool hasEffects = false;
    /// From its header on: whether a block can lead out of it, or back to the header, in one trip.
    std::vector<bool> leaves, returns;
  };
  /// By header. A loop that cannot go round is none.
  std::map<uint32_t, Loop> loops;
  /// For each cell, the first block from which on nothing reads what it holds at the start.
  std::vector<uint32_t> deadFrom;
};

/// What is known of the inputs.
struct Assumed {
  Term condition = kTrue;
  /// Under that condition, each of these inputs equals an expression of others.
  std::map<Term, Term> definitions;
};

/// Executes one version symbolically.
class Execution {
public:
  Execution(Graph &graph, const scalar::Program &program, const Outline &outline,
            const Memories &memories, LoopClasses &classes, Strategy strategy, bool isOriginal);
  /// Only for the inputs that are assumed.
  Behavior run(const Assumed &given);

private:
  /// The invocations for which `path` holds go on at `target`.
  struct Flow {
    uint32_t target;
    Term path;
    State state;
  };
  using Flows = std::vector<Flow>;
  static constexpr uint32_t kExit = scalar::kNone;

  // Execution.cpp: blocks

  /// Executes a range of blocks, or only those that `wanted` marks, from the first. Returns the
  /// flows that leave the range or go back to its start.
  Flows executeRegion(Flow start, uint32_t end, const std::vector<bool> *wanted, bool isLoop);
  void executeBlock(Flow flow, Flows &successors);
  Flow join(Flows flows);
  Term undefined(Width width, uint64_t number);
  Term read(State from, uint32_t cell);
  uint32_t cellOf(uint32_t own) const { return memories.privateEnd + own; }

  // Loops.cpp

  struct Trip {
    /// Its path is false if it does not go round.
    Flow back;
    Flows exits;
  };
  struct Variant;
  Flows executeLoop(Flow entry);
  bool leavesThroughInnerLoop(uint32_t header) const;
  Trip executeTrip(Flow entry, bool isLast);
  std::optional<Flows> unroll(Flow entry);
  std::optional<std::vector<Variant>> findVariants(Flow entry);
  Term countTrips(Term goesRound, Term counter);
  Flows induce(Flow entry, const std::vector<Variant> &variants);

  // Operations.cpp

  Term execute(scalar::Value value);
  Term compute(scalar::Value value);
  Term use(scalar::Value value) { return graph.prune(terms[value], path); }
  Term get(uint32_t cell, std::span<const Term> dimensions);
  void set(uint32_t cell, std::span<const Term> dimensions, Term guard, Term value);
  Term call(const scalar::Operation &operation, Terms operands);
  void dropRedundantBarrier(std::span<const Term> operands);
  Memories::Shared &memoryOf(uint32_t own);
  Term contents(uint32_t chain);
  Term publish();
  void require(scalar::Requirement requirement, Term condition, uint32_t instruction);

  Graph &graph;
  const scalar::Program &program;
  const Outline &outline;
  const Memories &memories;
  LoopClasses &classes;
  const Strategy strategy;
  const bool isOriginal;

  const Assumed *assumed = nullptr;
  Behavior behavior;
  Cells cells;
  std::vector<Memories::Shared> shared;
  uint32_t workgroupVariables = 0;
  std::vector<uint32_t> callTags;
  Terms terms, scratch;
  Term initialMemory;

  Term path = kTrue;
  State state = 0;
  /// The counters of the trips that are under way, and the instance of the innermost loop.
  Terms counters;
  uint32_t instance;
  /// A probing pass only finds out how to treat a loop, and leaves no record.
  uint32_t probingPasses = 0, lastTrips = 0;
  /// The loop that is being unrolled, and whether a constant has kept it from being left.
  uint32_t unrolled = scalar::kNone;
  bool hasConstantExit = false;
  size_t convergentCalls = 0;
};

} // namespace spvrt::prove
