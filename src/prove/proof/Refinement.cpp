#include "prove/proof/Refinement.h"

#include <algorithm>

namespace spvrt::prove {
namespace {

/// How many of the original's conditions one of the second version's is compared with.
constexpr size_t kMostTries = 64;

} // namespace

Refinement::Refinement(Pair &pair)
    : pair(pair), equality(pair.graph, true, pair.solver.get()), graph(pair.graph),
      original(pair.behaviors[0]), second(pair.behaviors[1]) {}

std::vector<Refinement::Gap> Refinement::findGaps(bool findsAll) {
  if (original.modeOperands != second.modeOperands)
    return {{Gap::Kind::Modes}};
  std::vector<Gap> gaps;
  auto compare = [&](Gap gap) {
    if ((findsAll || gaps.empty()) && !equality.holds(gap.original, gap.second, original.ends))
      gaps.push_back(gap);
  };
  for (uint32_t chain = 0; chain < original.chains.size(); ++chain)
    if (chain != Memories::kInvocation)
      compare({Gap::Kind::Chain, original.chains[chain], second.chains[chain], chain});
  std::span<const Term> others = graph[second.outputs].operands;
  for (Term output : graph[original.outputs].operands) {
    uint64_t key = graph[output].data;
    auto other =
        std::ranges::lower_bound(others, key, {}, [&](Term each) { return graph[each].data; });
    Term value = graph[output].operands[0];
    compare({Gap::Kind::Output, value,
             other != others.end() && graph[*other].data == key
                 ? graph[*other].operands[0]
                 : graph.opaque({.kind = Kind::Undefined, .width = graph.widthOf(value), .tag = 1}),
             key});
  }
  equality.hasFilledIn |= others.size() > graph[original.outputs].operands.size();
  if (!gaps.empty())
    return gaps;
  // The second version ends wherever it neither loops for ever nor breaks a requirement.
  for (auto check : {&Refinement::checkLoops, &Refinement::checkObligations})
    if (std::optional<Gap> gap = (this->*check)())
      return {*gap};
  return {};
}

/// A loop ends if the original has one of its class there.
std::optional<Refinement::Gap> Refinement::checkLoops() {
  std::unordered_map<uint32_t, Term> entered;
  for (const auto &[loop, header] : original.loops) {
    Term &where = entered.try_emplace(loop.newClass, kFalse).first->second;
    where = graph.either(where, loop.entered);
  }
  for (const auto &[loop, header] : second.loops) {
    auto found = entered.find(loop.newClass);
    if (!loop.isInLastTrip &&
        !equality.covers(found == entered.end() ? kFalse : found->second, loop.entered))
      return Gap{.kind = Gap::Kind::Loop, .instruction = header};
  }
  return std::nullopt;
}

/// Where the second version needs a condition, the original must need the same.
std::optional<Refinement::Gap> Refinement::checkObligations() {
  std::unordered_map<Term, Terms> paths;
  std::set<std::pair<Term, Term>> seen;
  for (const Obligation &own : original.obligations)
    if (seen.insert({own.condition, own.path}).second)
      paths[own.condition].push_back(own.path);
  auto whereNeeded = [&](Term condition) {
    Terms &all = paths[condition];
    Term where = kFalse;
    for (Term path : all)
      where = graph.either(where, path);
    all = {where};
    return where;
  };

  Equality rules(graph, true, nullptr);
  size_t start = 0, count = original.obligations.size();
  for (const Obligation &own : second.obligations) {
    if (!seen.insert({own.condition, own.path}).second)
      continue;
    Term broken = graph.both(own.path, graph.negate(own.condition));
    Term covered = whereNeeded(own.condition);
    if (graph.implies(broken, covered))
      continue;
    // Each of these is a way for the original to be undefined.
    Term undefined = graph.both(covered, graph.negate(own.condition));
    bool isCovered = undefined != kFalse && rules.covers(undefined, broken);
    for (size_t step = 0, tries = 0; !isCovered && step < count && tries < kMostTries; ++step) {
      const Obligation &other = original.obligations[(start + step) % count];
      if (other.requirement != own.requirement || graph.both(other.path, own.path) == kFalse)
        continue;
      ++tries;
      Term way = graph.both(other.path, graph.negate(other.condition));
      bool isAlike = rules.covers(way, broken);
      if (!isAlike &&
          !rules.holds(other.condition, own.condition, graph.both(other.path, own.path)))
        continue;
      undefined = graph.either(undefined, way);
      isCovered = isAlike || rules.covers(undefined, broken);
      start = isCovered ? (start + step) % count : start;
    }
    if (isCovered)
      continue;
    if (pair.solver) {
      Terms facts = pair.facts;
      for (const Obligation &other : original.obligations)
        if (other.requirement == own.requirement && graph.both(other.path, own.path) != kFalse)
          pair.facts.push_back(graph.ifThenElse(other.path, other.condition, kTrue));
      isCovered = pair.solver->areEqual(own.condition, kTrue, own.path);
      pair.facts = std::move(facts);
    }
    if (!isCovered)
      return Gap{.kind = Gap::Kind::Requirement,
                 .second = broken,
                 .which = uint64_t(own.requirement),
                 .instruction = own.instruction};
  }
  return std::nullopt;
}

} // namespace spvrt::prove
