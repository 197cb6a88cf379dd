#include "prove/proof/Parting.h"

#include <algorithm>

namespace spvrt::prove {
namespace {

bool isOfLoop(const Node &node) { return node.kind == Kind::Carried || node.kind == Kind::Final; }

class Descent {
public:
  explicit Descent(Pair &pair) : pair(pair), graph(pair.graph) {
    for (size_t version : {0, 1}) {
      const scalar::Program &program = pair.programs.forms[version];
      for (auto [value, term] : pair.behaviors[version].trace) {
        const scalar::Operation &operation = program.operations[value];
        if (operation.op > scalar::Op::Specialization && operation.op != scalar::Op::Get &&
            operation.op != scalar::Op::Phi && graph.kindOf(term) != Kind::Constant)
          makers[version].try_emplace(graph.atomOf(term), operation.instruction);
      }
      for (auto [term, instruction] : pair.behaviors[version].assignments)
        makers[version].try_emplace(graph.atomOf(term), instruction);
    }
  }

  void start(Term a, Term b) {
    for (pending.push_back({{a, b}, {}}); !pending.empty();) {
      Parting next = pending.back();
      pending.pop_back();
      if (next.terms[0] == next.terms[1] || !visited.insert(next.terms).second)
        continue;
      for (size_t version : {0, 1})
        if (auto maker = makers[version].find(graph.atomOf(next.terms[version]));
            maker != makers[version].end())
          next.instructions[version] = maker->second;
      if (!descend(next))
        found.push_back(next);
    }
  }

  std::vector<Parting> found;

private:
  /// Pairs off the terms that only one list has, in order. Returns whether as many are on each
  /// side.
  bool pairOff(Terms left, Terms right, const Parting &from) {
    Terms both = left;
    std::erase_if(left, [&](Term each) { return std::ranges::count(right, each) != 0; });
    std::erase_if(right, [&](Term each) { return std::ranges::count(both, each) != 0; });
    bool isEven = left.size() == right.size() && !left.empty();
    for (bool mustBeAlike : {true, false})
      for (Term &own : left) {
        auto other = std::ranges::find_if(right, [&](Term each) {
          return !mustBeAlike || graph[own].isLike(graph[each]) ||
                 (isOfLoop(graph[own]) && isOfLoop(graph[each]));
        });
        if (own == kNoTerm || other == right.end())
          continue;
        pending.push_back({{std::exchange(own, kNoTerm), *other}, from.instructions});
        right.erase(other);
      }
    for (Term own : left)
      if (own != kNoTerm)
        pending.push_back({{own, kNoTerm}, {from.instructions[0], 0}});
    for (Term other : right)
      pending.push_back({{kNoTerm, other}, {0, from.instructions[1]}});
    return isEven;
  }

  Terms partsOf(const Node &node, size_t first, size_t step) const {
    Terms parts;
    for (size_t index = first; index < node.operands.size(); index += step)
      parts.push_back(node.operands[index]);
    return parts;
  }

  Terms atomsOf(const Terms &conditions) const {
    Terms atoms;
    for (Term each : conditions)
      graph.addAtoms(each, atoms);
    return atoms;
  }

  size_t countStores(Term memory) {
    Terms chain;
    for (; graph.kindOf(memory) == Kind::Store && !storeCounts.contains(memory);
         memory = graph[memory].operands[0])
      chain.push_back(memory);
    size_t count = graph.kindOf(memory) == Kind::Store ? storeCounts[memory] : 0;
    for (; !chain.empty(); chain.pop_back())
      storeCounts[chain.back()] = ++count;
    return count;
  }

  /// Goes on below the last store of the longer chain, if the other has none like it there.
  bool skipUnmatchedStore(const Parting &at) {
    std::array counts{countStores(at.terms[0]), countStores(at.terms[1])};
    size_t longer = counts[1] > counts[0];
    Node own = graph[at.terms[longer]], other = graph[at.terms[1 - longer]];
    if (counts[0] == counts[1] ||
        (other.kind == Kind::Store && graph[own.operands[1]].isLike(graph[other.operands[1]]) &&
         own.operands[0] != at.terms[1 - longer]))
      return false;
    Parting alone{}, rest{at.terms};
    alone.terms[longer] = at.terms[longer];
    alone.instructions[longer] = at.instructions[longer];
    rest.terms[longer] = own.operands[0];
    found.push_back(alone);
    pending.push_back(rest);
    return true;
  }

  /// Returns false if the versions part right here.
  bool descend(const Parting &at) {
    auto [a, b] = at.terms;
    if (a == kNoTerm || b == kNoTerm)
      return false;
    Node x = graph[a], y = graph[b];
    if (x.kind == Kind::Undefined)
      return true;
    if (isOfLoop(x) && isOfLoop(y)) {
      Terms left = pair.definitionOf(0, a), right = pair.definitionOf(1, b);
      if (left.empty() || right.empty() || (left.size() == 1) != (right.size() == 1))
        return false;
      pending.push_back({{left.back(), right.back()}, at.instructions});
      for (size_t index = 0; index < 2 && left.size() > 1; ++index)
        pending.push_back({{left[index], right[index]}, at.instructions});
      return true;
    }
    if (x.width == kMemory && skipUnmatchedStore(at))
      return true;
    if (x.kind != y.kind)
      return false;
    switch (x.kind) {
    case Kind::Condition:
      return pairOff(atomsOf({a}), atomsOf({b}), at) &&
             (graph.atomOf(a) == a || x.operands[1] == y.operands[1]);
    case Kind::Merge: {
      bool valuesDiffer = pairOff(partsOf(x, 0, 2), partsOf(y, 0, 2), at);
      return pairOff(atomsOf(partsOf(x, 1, 2)), atomsOf(partsOf(y, 1, 2)), at) || valuesDiffer;
    }
    case Kind::Sum: {
      Terms left = partsOf(x, 0, 2), right = partsOf(y, 0, 2);
      return pairOff(partsOf(x, 1, 2), partsOf(y, 1, 2), at) && x.data == y.data &&
             std::ranges::is_permutation(left, right);
    }
    case Kind::Product:
    case Kind::Outputs:
      return pairOff(partsOf(x, 0, 1), partsOf(y, 0, 1), at);
    default:
      break;
    }
    if (x.operands.size() != y.operands.size() || x.operands.empty())
      return false;
    if (x.kind == Kind::Arithmetic && x.operands.size() == 2 && commutes(x))
      return pairOff(partsOf(x, 0, 1), partsOf(y, 0, 1), at) && x.isLike(y);
    for (size_t index = 0; index < x.operands.size(); ++index)
      pending.push_back({{x.operands[index], y.operands[index]}, at.instructions});
    return x.isLike(y);
  }

  Pair &pair;
  Graph &graph;
  std::unordered_map<Term, size_t> storeCounts;
  std::array<std::unordered_map<Term, uint32_t>, 2> makers;
  std::vector<Parting> pending;
  std::set<std::array<Term, 2>> visited;
};

} // namespace

std::vector<Parting> findPartings(Refinement &refinement, std::span<const Refinement::Gap> gaps) {
  Descent descent(refinement.pair);
  for (const Refinement::Gap &gap : gaps)
    if (gap.instruction != 0)
      descent.found.push_back({{kNoTerm, gap.second}, {0, gap.instruction}});
    else
      descent.start(gap.original, gap.second);
  return std::move(descent.found);
}

} // namespace spvrt::prove
