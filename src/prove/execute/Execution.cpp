// Blocks, branches and merges.

#include "prove/execute/Execution.h"

#include <algorithm>
#include <queue>

namespace spvrt::prove {

using scalar::Block;
using scalar::kNone;

/// What an operation or an edge takes at most, unless conditions grow.
constexpr uint64_t kStepsPerOperation = 8;

Execution::Execution(Graph &graph, const scalar::Program &program, const Outline &outline,
                     const Memories &memories, LoopClasses &classes, Strategy strategy,
                     bool isOriginal)
    : graph(graph), program(program), outline(outline), memories(memories), classes(classes),
      strategy(strategy), isOriginal(isOriginal), cells(memories.privateEnd + program.cells.size()),
      shared(memories.byVersion[!isOriginal]), callTags(program.calls.size(), kNone),
      terms(program.operations.size()), initialMemory(graph.intern({Kind::InitialMemory, kMemory})),
      instance(isOriginal) {}

Behavior Execution::run(const Assumed &given) {
  assumed = &given;
  behavior.isReached.resize(program.blocks.size());
  behavior.trace.reserve(program.operations.size());
  for (scalar::Value value : program.preamble)
    behavior.trace.emplace_back(value, terms[value] = execute(value));
  for (scalar::Value value : program.modeOperands)
    behavior.modeOperands.push_back(terms[value]);
  for (uint32_t chain = 0; chain < memories.end; ++chain)
    cells.set(state, chain, initialMemory);

  if (Flows exits =
          executeRegion({0, given.condition, state}, program.blocks.size(), nullptr, false);
      !exits.empty()) {
    Flow last = join(std::move(exits));
    behavior.ends = path = last.path;
    state = last.state;
  }
  behavior.outputs = program.emitsVertices ? graph.intern({Kind::Outputs}) : publish();
  for (uint32_t chain = 0; chain < memories.end; ++chain)
    behavior.chains.push_back(read(state, chain));
  behavior.memories = shared;
  return std::move(behavior);
}

Term Execution::undefined(Width width, uint64_t number) {
  bool isShared = isOriginal || strategy.sharesUndefined;
  return graph.opaque({.kind = Kind::Undefined, .width = width, .data = isShared ? 0 : number + 1});
}

Term Execution::read(State from, uint32_t cell) {
  if (Term term = cells.get(from, cell))
    return term;
  return undefined(cell < cellOf(0) ? kMemory : program.cells[cell - cellOf(0)], cell);
}

Execution::Flow Execution::join(Flows flows) {
  if (flows.size() == 1)
    return flows[0];
  // Older conditions lie lower in a diagram, so each step of this sum adds to the top.
  std::ranges::sort(flows, {},
                    [&](const Flow &flow) { return std::pair(graph.topOf(flow.path), flow.path); });
  Flow joined{flows[0].target, kFalse};
  for (const Flow &flow : flows)
    joined.path = graph.either(joined.path, flow.path);
  std::vector<State> states;
  std::vector<Arm> arms;
  for (const Flow &flow : flows) {
    states.push_back(flow.state);
    arms.push_back({kNoTerm, flow.path});
  }
  joined.state = cells.merge(states, [&](uint32_t cell, std::span<const Term> held) {
    graph.spend(held.size() / 2);
    if (cell >= cellOf(0) && outline.deadFrom[cell - cellOf(0)] != kNone &&
        outline.deadFrom[cell - cellOf(0)] <= joined.target)
      return kNoTerm;
    for (size_t index = 0; index < arms.size(); ++index)
      arms[index].value = held[index] ? held[index] : read(0, cell);
    return graph.merge(arms, joined.path);
  });
  return joined;
}

Execution::Flows Execution::executeRegion(Flow start, uint32_t end, const std::vector<bool> *wanted,
                                          bool isLoop) {
  auto isLater = [](const Flow &a, const Flow &b) {
    return std::pair(a.target, a.path) > std::pair(b.target, b.path);
  };
  std::priority_queue<Flow, Flows, decltype(isLater)> pending(isLater, {start});
  Flows leaving, arriving, successors;
  while (!pending.empty()) {
    uint32_t block = pending.top().target;
    for (arriving.clear(); !pending.empty() && pending.top().target == block; pending.pop())
      arriving.push_back(pending.top());
    if (wanted && !(*wanted)[block - start.target])
      continue;
    Flow flow = arriving.size() == 1 ? arriving[0] : join(arriving);
    successors.clear();
    if (program.blocks[block].loopEnd != kNone && !(isLoop && block == start.target) &&
        outline.loops.contains(block))
      successors = executeLoop(flow);
    else
      executeBlock(flow, successors);
    for (const Flow &next : successors)
      if (next.target > block && next.target < end)
        pending.push(next);
      else
        leaving.push_back(next);
  }
  return leaving;
}

void Execution::executeBlock(Flow flow, Flows &successors) {
  const Block &block = program.blocks[flow.target];
  path = flow.path;
  state = flow.state;
  cells.share();
  graph.earn(kStepsPerOperation * (1 + block.edges.size() + block.last - block.first));
  graph.spend(1 + (block.last - block.first) / 2);
  if (probingPasses == 0)
    behavior.isReached[flow.target] = true;
  for (uint32_t index = block.first; index < block.last; ++index) {
    scalar::Value value = program.schedule[index];
    Term term = terms[value] = execute(value);
    if (probingPasses == 0 && term != kNoTerm)
      behavior.trace.emplace_back(value, term);
    if (uint32_t cell = program.operations[value].escape; cell != kNone)
      cells.set(state, cellOf(cell), term);
  }

  auto follow = [&](const scalar::Edge &edge, Term where) {
    if (where == kFalse)
      return;
    cells.share();
    Flow &next = successors.emplace_back(Flow{edge.target, where, state});
    for (auto [cell, value] : edge.moves)
      cells.set(next.state, cellOf(cell), graph.prune(terms[value], where));
  };
  switch (block.end) {
  case Block::End::Jump:
    return follow(block.edges[0], path);
  case Block::End::Branch: {
    Term condition = use(block.condition);
    if (unrolled != kNone && condition <= kTrue &&
        program.operations[block.condition].op != scalar::Op::Constant) {
      uint32_t other = block.edges[condition == kTrue].target;
      hasConstantExit |=
          other >= program.blocks[unrolled].loopEnd ||
          (other != unrolled && !outline.loops.at(unrolled).returns[other - unrolled]);
    }
    follow(block.edges[0], graph.both(path, condition));
    return follow(block.edges[1], graph.both(path, graph.negate(condition)));
  }
  case Block::End::Switch: {
    std::vector<const scalar::Edge *> cases;
    for (const scalar::Edge &edge : std::span(block.edges).subspan(1))
      if (edge.target != block.edges[0].target)
        cases.push_back(&edge);
    std::ranges::sort(cases, {}, &scalar::Edge::literal);
    Term selector = use(block.condition), rest = path;
    for (const scalar::Edge *edge : cases) {
      Term isTaken =
          graph.compare(Arithmetic::Equal, selector, graph.like(selector, edge->literal));
      follow(*edge, graph.both(rest, isTaken));
      rest = graph.both(rest, graph.negate(isTaken));
    }
    return follow(block.edges[0], rest);
  }
  case Block::End::Discard:
    for (const scalar::Program::Output &output : program.outputs)
      cells.set(state, cellOf(output.cell), kNoTerm);
    [[fallthrough]];
  case Block::End::Return:
    return successors.push_back({kExit, path, state});
  case Block::End::Unreachable:
    return require(scalar::Requirement::Unreached, kFalse, block.terminator);
  }
}

} // namespace spvrt::prove
