#include "prove/execute/Pair.h"

#include <algorithm>

namespace spvrt::prove {
namespace {

Graph::Settings settingsOf(const Programs &programs, const Pair::Settings &given) {
  const auto &[original, second] = programs.forms;
  Graph::Settings settings{.budget = 800'000 +
                                     80 * (original.operations.size() + second.operations.size()),
                           .keepsFloats = original.hasFloatControls || second.hasFloatControls,
                           .isCoarse = given.isCoarse};
  if (given.givesUpEarly)
    settings.allowance = 60'000 + original.preamble.size() + second.preamble.size();
  return settings;
}

std::array<scalar::Program, 2> lowerBoth(const model::Entry &original, const model::Entry &second,
                                         scalar::Choices &choices) {
  for (;;)
    try {
      return {scalar::lower(original, choices), scalar::lower(second, choices)};
    } catch (scalar::NeedsSpecialization &needed) {
      choices.fixed.merge(needed.ids);
    }
}

} // namespace

Programs::Programs(const model::Entry &original, const model::Entry &second, scalar::Choices given,
                   const model::Premises *premises)
    : entries{&original, &second}, choices(std::move(given)),
      forms(lowerBoth(original, second, choices)), outlines{Outline(forms[0]), Outline(forms[1])},
      memories(forms[0], forms[1]), premises(premises) {}

bool Programs::hasLargeArrays() const {
  return std::ranges::any_of(forms, [](const scalar::Program &form) {
    return std::ranges::any_of(form.operations, [&](const scalar::Operation &operation) {
      uint64_t cells = 1;
      for (size_t index = 2; operation.op == scalar::Op::Set && index < operation.operandCount;
           index += 3)
        cells *= form.operations[form.operandsOf(operation)[index]].immediate;
      return cells > kFewCells / 4;
    });
  });
}

std::set<uint32_t> Programs::specIds() const {
  std::set<uint32_t> all = choices.fixed;
  for (const scalar::Program &form : forms)
    for (scalar::Value value : form.preamble)
      if (form.operations[value].op == scalar::Op::Specialization)
        all.insert(form.operations[value].index);
  return all;
}

Pair::Pair(const Programs &programs, const Settings &settings)
    : programs(programs), strategy(settings.strategy), graph(settingsOf(programs, settings)),
      solver(settings.makeSolver ? settings.makeSolver(graph, facts, *settings.solverSteps)
                                 : nullptr),
      classes(graph, solver.get()) {
  Assumed assumed = assume(programs, graph);
  do
    for (size_t version : {0, 1})
      behaviors[version] = Execution(graph, programs.forms[version], programs.outlines[version],
                                     programs.memories, classes, settings.strategy, version == 0)
                               .run(assumed);
  while (classes.endRound());

  for (size_t version : {0, 1})
    for (const auto &[loop, header] : behaviors[version].loops) {
      loops[version].emplace(loop.newClass, &loop);
      for (const LoopClasses::Value &value : loop.values)
        for (Term symbol : {value.carried, value.final})
          values[version].emplace(graph.atomOf(symbol), &value);
    }
}

Terms Pair::definitionOf(size_t version, Term symbol) const {
  Node node = graph[symbol];
  Terms terms;
  if (node.kind != Kind::Carried && node.kind != Kind::Final)
    return terms;
  for (auto [at, end] = values[version].equal_range(symbol); at != end; ++at)
    terms.insert(terms.end(), {at->second->initial, at->second->next});
  if (auto found = loops[version].find(node.tag); found != loops[version].end())
    terms.push_back(found->second->goesRound);
  return terms;
}

bool Pair::computesWithUndefined() const {
  // An output that only some paths write is not computed with.
  std::vector<bool> isLive = findLive(0, true);
  for (Term term = isLive.size(); term-- > kTrue;) {
    Node node = graph[term];
    if (!isLive[term] || !node.hasUndefined)
      continue;
    if (node.kind != Kind::Outputs && node.kind != Kind::Output && node.kind != Kind::Merge &&
        std::ranges::any_of(node.operands, [&](Term each) {
          return graph[each].hasUndefined && graph.kindOf(each) != Kind::Outputs &&
                 (graph.widthOf(each) != kMemory || graph.kindOf(each) == Kind::Undefined);
        }))
      return true;
  }
  return std::ranges::any_of(values[0], [&](const auto &entry) {
    return isLive[entry.first] &&
           (graph[entry.second->initial].hasUndefined || graph[entry.second->next].hasUndefined);
  });
}

std::vector<bool> Pair::findLive(size_t version, bool withObligations) const {
  const Behavior &behavior = behaviors[version];
  Terms pending = behavior.chains;
  pending.push_back(behavior.outputs);
  pending.insert(pending.end(), behavior.modeOperands.begin(), behavior.modeOperands.end());
  for (const Obligation &obligation : behavior.obligations)
    if (withObligations)
      pending.insert(pending.end(), {obligation.condition, obligation.path});
  for (const auto &[loop, header] : behavior.loops)
    if (withObligations)
      pending.push_back(loop.goesRound);
  return findSubterms(version, std::move(pending));
}

std::vector<bool> Pair::findSubterms(size_t version, Terms pending) const {
  std::vector<bool> isLive(graph.size());
  while (!pending.empty()) {
    Term term = pending.back();
    pending.pop_back();
    if (isLive[term])
      continue;
    isLive[term] = true;
    Node node = graph[term];
    pending.insert(pending.end(), node.operands.begin(), node.operands.end());
    for (Term each : definitionOf(version, term))
      pending.push_back(each);
  }
  return isLive;
}

} // namespace spvrt::prove
