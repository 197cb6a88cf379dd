#include "prove/execute/Pair.h"

namespace spvrt::prove {
namespace {

/// A graph may take so many steps, and so many more for each operation of the two programs.
constexpr uint64_t kSteps = 600'000, kStepsPerOperation = 60;

std::array<scalar::Program, 2> lowerBoth(const model::Entry &original, const model::Entry &second,
                                         std::set<uint32_t> &fixed) {
  for (;;)
    try {
      return {scalar::lower(original, fixed), scalar::lower(second, fixed)};
    } catch (scalar::NeedsSpecialization &needed) {
      fixed.merge(needed.ids);
    }
}

} // namespace

Programs::Programs(const model::Entry &original, const model::Entry &second,
                   std::set<uint32_t> given)
    : entries{&original, &second}, fixed(std::move(given)),
      forms(lowerBoth(original, second, fixed)), outlines{Outline(forms[0]), Outline(forms[1])},
      memories(forms[0], forms[1]) {}

std::set<uint32_t> Programs::specIds() const {
  std::set<uint32_t> all = fixed;
  for (const scalar::Program &form : forms)
    for (scalar::Value value : form.preamble)
      if (form.operations[value].op == scalar::Op::Specialization)
        all.insert(form.operations[value].index);
  return all;
}

Pair::Pair(const Programs &programs, const Settings &settings)
    : programs(programs),
      graph(
          {.budget = kSteps + kStepsPerOperation * (programs.forms[0].operations.size() +
                                                    programs.forms[1].operations.size()),
           .keepsFloats = programs.forms[0].hasFloatControls || programs.forms[1].hasFloatControls,
           .isCoarse = settings.isCoarse}),
      solver(settings.makeSolver ? settings.makeSolver(graph, facts) : nullptr),
      classes(graph, solver.get()) {
  do
    for (size_t version : {0, 1})
      behaviors[version] = Execution(graph, programs.forms[version], programs.outlines[version],
                                     programs.memories, classes, settings.strategy, version == 0)
                               .run();
  while (classes.endRound());

  auto atomOf = [&](Term term) {
    return graph.widthOf(term) == 1 ? graph[term].operands[0] : term;
  };
  for (size_t version : {0, 1})
    for (const auto &[loop, header] : behaviors[version].loops) {
      for (uint32_t number : {loop.oldClass, loop.newClass})
        loops[version].emplace(number, &loop);
      for (const LoopClasses::Value &value : loop.values)
        for (Term symbol : {value.carried, value.final})
          values[version].emplace(atomOf(symbol), &value);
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
  std::vector<bool> isLive = findLive(0, true);
  for (Term term = kTrue; term < isLive.size(); ++term)
    if (isLive[term] && graph.kindOf(term) == Kind::Undefined)
      return true;
  return false;
}

std::vector<bool> Pair::findLive(size_t version, bool withObligations) const {
  const Behavior &behavior = behaviors[version];
  Terms pending = behavior.chains;
  pending.push_back(behavior.outputs);
  pending.insert(pending.end(), behavior.modeOperands.begin(), behavior.modeOperands.end());
  for (const Obligation &obligation : behavior.obligations)
    if (withObligations)
      pending.insert(pending.end(), {obligation.condition, obligation.path});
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
