// Loops: by induction over one trip that stands for all, or unrolled.

#include "prove/execute/Execution.h"

#include <algorithm>

namespace spvrt::prove {

using enum Arithmetic;
using scalar::kNone;

namespace {

/// Whether a term is plainly the same on each trip of every loop.
bool isInvariant(const Graph &graph, Term term, int depth = 0) {
  Node node = graph[term];
  return depth < 6 && node.kind < Kind::Call &&
         std::ranges::all_of(
             node.operands, [&](Term each) { return isInvariant(graph, each, depth + 1); });
}

} // namespace

/// A cell that a loop changes.
struct Execution::Variant {
  uint32_t cell;
  /// What each trip adds to it, if that is always the same.
  Term step = kNoTerm;
  /// Each trip shifts it right by one bit.
  bool isHalved = false;

  bool hasClosedForm() const { return step != kNoTerm || isHalved; }
};

Execution::Trip Execution::executeTrip(Flow entry, bool isLast) {
  uint32_t header = entry.target;
  Flows backs;
  Trip trip{{header, kFalse}};
  for (const Flow &flow : executeRegion(entry, program.blocks[header].loopEnd,
                                        isLast ? &outline.loops.at(header).leaves : nullptr, true))
    (flow.target == header ? backs : trip.exits).push_back(flow);
  if (!isLast && !backs.empty())
    trip.back = join(std::move(backs));
  return trip;
}

Execution::Flows Execution::executeLoop(Flow entry) {
  if (std::optional<Flows> exits = unroll(entry))
    return std::move(*exits);
  Flows exits;
  if (probingPasses == 0) {
    size_t calls = convergentCalls;
    ++probingPasses;
    Term leaves = kFalse;
    for (const Flow &flow : executeTrip(entry, true).exits)
      leaves = graph.either(leaves, flow.path);
    --probingPasses;
    if (leaves == entry.path) // A constant keeps it from a second trip.
      return executeTrip(entry, false).exits;
    if (strategy.splitsFirstExit && leaves != kFalse && calls == convergentCalls &&
        !leavesThroughInnerLoop(entry.target)) {
      exits = executeTrip({entry.target, leaves, entry.state}, true).exits;
      entry.path = graph.both(entry.path, graph.negate(leaves));
    }
  }
  std::optional<std::vector<Variant>> variants = findVariants(entry);
  for (const Flow &flow : variants ? induce(entry, *variants) : executeTrip(entry, false).exits)
    exits.push_back(flow);
  return exits;
}

bool Execution::leavesThroughInnerLoop(uint32_t header) const {
  const Outline::Loop &loop = outline.loops.at(header);
  return std::any_of(outline.loops.upper_bound(header),
                     outline.loops.lower_bound(program.blocks[header].loopEnd),
                     [&](const auto &inner) { return loop.leaves[inner.first - header]; });
}

std::optional<Execution::Flows> Execution::unroll(Flow entry) {
  uint32_t trips = std::max(strategy.constantTrips, strategy.boundedTrips), parent = instance;
  if (trips == 0)
    return std::nullopt;
  size_t obligations = behavior.obligations.size(), loops = behavior.loops.size();
  size_t facts = behavior.facts.size(), traced = behavior.trace.size();
  uint32_t outer = std::exchange(unrolled, entry.target);
  bool outerHasConstantExit = hasConstantExit;
  Flows exits;
  for (uint32_t number = 0; number <= trips && entry.path != kFalse; ++number) {
    instance = classes.findInstance(parent, entry.target, number + 2);
    hasConstantExit = false;
    Trip trip = executeTrip(entry, false);
    exits.insert(exits.end(), trip.exits.begin(), trip.exits.end());
    entry = trip.back;
    if (!hasConstantExit && strategy.boundedTrips == 0)
      break;
  }
  instance = parent;
  unrolled = outer;
  hasConstantExit = outerHasConstantExit;
  if (entry.path == kFalse || strategy.boundedTrips != 0)
    return exits;
  behavior.obligations.resize(obligations);
  behavior.loops.resize(loops);
  behavior.facts.resize(facts);
  behavior.trace.resize(traced);
  return std::nullopt;
}

/// Runs one trip on unknown values. Nothing if no such trip goes round.
std::optional<std::vector<Execution::Variant>> Execution::findVariants(Flow entry) {
  const Outline::Loop &loop = outline.loops.at(entry.target);
  std::vector<uint32_t> candidates;
  for (uint32_t chain = 0; loop.hasEffects && chain < memories.end; ++chain)
    candidates.push_back(chain);
  for (uint32_t memory : loop.memories)
    if (uint32_t chain = memoryOf(memory).chain; std::ranges::count(candidates, chain) == 0)
      candidates.push_back(chain);
  for (uint32_t cell : loop.cells)
    if (outline.deadFrom[cell] > entry.target)
      candidates.push_back(cellOf(cell));
  // Emitting a vertex makes the outputs undefined.
  for (const scalar::Program::Output &output : program.outputs)
    if (loop.hasEffects && program.emitsVertices &&
        !std::ranges::binary_search(loop.cells, output.cell))
      candidates.push_back(cellOf(output.cell));

  uint32_t bit = 1U << std::min<size_t>(counters.size(), 31);
  auto probe = [&](Width width, uint32_t cell) {
    return graph.opaque(
        {.kind = Kind::Probe, .width = width, .tag = cell, .data = counters.size(), .probes = bit});
  };
  Flow unknown = entry;
  cells.share();
  for (uint32_t cell : candidates)
    cells.set(unknown.state, cell, probe(graph.widthOf(read(entry.state, cell)), cell));
  counters.push_back(probe(32, kNone));
  ++probingPasses;
  Flow back = executeTrip(unknown, false).back;
  --probingPasses;
  counters.pop_back();
  if (back.path == kFalse)
    return std::nullopt;

  std::vector<Variant> variants;
  for (uint32_t cell : candidates) {
    Term before = read(unknown.state, cell), after = graph.prune(read(back.state, cell), back.path);
    if (after == graph.prune(before, back.path) ||
        after == graph.prune(read(entry.state, cell), back.path))
      continue;
    Variant &variant = variants.emplace_back(Variant{cell});
    if (graph.kindOf(after) == Kind::Sum)
      if (Term step = graph.combine(Sub, after, before); (graph[step].probes & bit) == 0)
        variant.step = step;
    if (Node node = graph[after]; node.is(LShr))
      variant.isHalved = node.operands[0] == before && graph.bitsOf(node.operands[1]) == 1;
  }
  return variants;
}

/// The last value of a counter that goes round while it is below a bound, if that is all it does.
Term Execution::countTrips(Term goesRound, Term counter) {
  Node test = graph[graph.atomOf(goesRound)];
  if ((!test.is(ULess) && !test.is(SLess)) || test.operands[0] != counter ||
      goesRound != graph.conditionOf(graph.atomOf(goesRound)) ||
      !isInvariant(graph, test.operands[1]))
    return kNoTerm;
  Term zero = graph.like(counter, 0);
  return graph.select(graph.compare(test.op, zero, test.operands[1]), test.operands[1], zero);
}

Execution::Flows Execution::induce(Flow entry, const std::vector<Variant> &variants) {
  uint32_t header = entry.target, parent = instance;
  auto depth = static_cast<uint32_t>(counters.size());
  LoopClasses::Loop loop{.instance = classes.findInstance(parent, header, 0),
                         .isOriginal = isOriginal,
                         .depth = depth,
                         .entered = entry.path};
  loop.oldClass = classes.classOf(loop.instance, depth);
  for (const Variant &variant : variants)
    if (!variant.hasClosedForm())
      loop.values.push_back(
          {variant.cell, graph.prune(read(entry.state, variant.cell), entry.path)});

  // Within a probe, it may depend on all that the loops around it change.

  Term lastTrip = kNoTerm;
  auto symbol = [&](Kind kind, Width width, uint64_t number) {
    if (lastTrip != kNoTerm && number == kTripCounter && width == 32)
      return lastTrip;
    if (probingPasses != 0)
      return graph.opaque({.kind = Kind::Probe,
                           .width = width,
                           .tag = uint32_t(number),
                           .data = uint64_t{loop.instance} << 32 | depth,
                           .probes = depth >= 32 ? ~0U : (1U << depth) - 1});
    return graph.opaque({.kind = kind,
                         .width = width,
                         .tag = kind == Kind::Carried ? loop.oldClass : loop.newClass,
                         .data = number});
  };
  auto executeAt = [&](Kind kind) {
    Flow flow = entry;
    cells.share();
    for (const Variant &variant : variants)
      if (variant.hasClosedForm()) {
        Term initial = graph.prune(read(entry.state, variant.cell), entry.path);
        Width width = graph.widthOf(initial);
        Term trips = symbol(kind, variant.isHalved ? 32 : width, kTripCounter);
        cells.set(flow.state, variant.cell,
                  variant.isHalved
                      ? graph.halve(initial, trips)
                      : graph.combine(Add, initial, graph.combine(Mul, variant.step, trips)));
      }
    for (LoopClasses::Value &value : loop.values) {
      Width width = graph.widthOf(value.initial);
      Term term = symbol(kind, width,
                         probingPasses != 0      ? value.cell
                         : kind == Kind::Carried ? classes.classOf(loop.instance, value.cell, width)
                                                 : value.newClass);
      (kind == Kind::Carried ? value.carried : value.final) = term;
      cells.set(flow.state, value.cell, term);
    }
    counters.push_back(symbol(kind, 32, kTripCounter));
    instance = classes.findInstance(parent, header, kind == Kind::Final);
    Trip trip = executeTrip(flow, kind == Kind::Final);
    instance = parent;
    counters.pop_back();
    return trip;
  };

  if (probingPasses == 0) {
    Flow back = executeAt(Kind::Carried).back;
    loop.goesRound = back.path;
    for (LoopClasses::Value &value : loop.values)
      value.next = back.path == kFalse ? value.carried
                                       : graph.prune(read(back.state, value.cell), back.path);
    classes.add(loop);
  }
  ++lastTrips;
  Flows exits = executeAt(Kind::Final).exits;
  if (strategy.countsTrips && exits.size() == 1) {
    Term goesRound = graph.negate(graph.constrain(exits[0].path, entry.path));
    if ((lastTrip = countTrips(goesRound, symbol(Kind::Final, 32, kTripCounter)))) {
      lastTrip = graph.prune(lastTrip, entry.path);
      exits = executeAt(Kind::Final).exits;
    }
  }
  --lastTrips;

  // The last trip is one that leaves, so only which way it leaves is still open.
  Term leaves = kFalse;
  for (const Flow &flow : exits)
    leaves = graph.either(leaves, flow.path);
  for (Flow &flow : exits) {
    flow.state =
        cells.merge(std::array{flow.state, entry.state}, [&](uint32_t, std::span<const Term> held) {
          return held[0] ? graph.prune(held[0], flow.path) : kNoTerm;
        });
    flow.path =
        exits.size() == 1 ? entry.path : graph.both(entry.path, graph.constrain(flow.path, leaves));
  }
  std::erase_if(exits, [](const Flow &flow) { return flow.path == kFalse; });
  if (probingPasses == 0) {
    behavior.facts.push_back(graph.ifThenElse(entry.path, leaves, kTrue));
    loop.isInLastTrip = lastTrips != 0;
    behavior.loops.emplace_back(std::move(loop), program.blocks[header].terminator);
  }
  return exits;
}

} // namespace spvrt::prove
