#include "prove/graph/Equality.h"

#include <algorithm>

namespace spvrt::prove {
namespace {

using enum Arithmetic;

/// Of the recursion, which each level of two terms takes one step into.
constexpr uint32_t kMaxDepth = 1500;
constexpr size_t kMostSplitArms = 8, kMostUnlinkedAtoms = 24, kMostRelatedAtoms = 32;

Terms without(const Terms &all, const Terms &dropped) {
  Terms rest;
  std::ranges::set_difference(all, dropped, std::back_inserter(rest));
  return rest;
}

} // namespace

bool Equality::holds(Term a, Term b, Term care) {
  if (a == b || care == kFalse)
    return true;
  if (graph.widthOf(a) != graph.widthOf(b) || depth >= kMaxDepth)
    return false;
  if (auto found = known.find({a, b, care}); found != known.end())
    return found->second;
  graph.spend(4);
  ++depth;
  bool result = compare(a, b, care) || isImpossible(care);
  // The solver gets the smallest integers and conditions that differ, and so few floats.
  if (!result && solver)
    result = solver->areEqual(a, b, care);
  --depth;
  return known[{a, b, care}] = result;
}

bool Equality::covers(Term original, Term second) {
  if (graph.implies(second, original))
    return true;
  Term linked = link({&original, 1}, {&second, 1}, kTrue);
  Term care = graph.both(linked, second);
  return isImpossible(graph.both(care, graph.negate(original))) ||
         (solver && solver->areEqual(original, kTrue, care));
}

/// Diagrams take atoms to be independent. This knows that two numbers are not each less than the
/// other, and how the comparisons of one number with constants bear on each other.
bool Equality::isImpossible(Term condition) {
  if (condition <= kTrue)
    return condition == kFalse;
  if (auto found = known.find({condition}); found != known.end())
    return found->second;
  Terms atoms;
  graph.addAtoms(condition, atoms);
  graph.spend(atoms.size());
  std::erase_if(atoms, [&](Term atom) {
    Node node = graph[atom];
    return node.hasUndefined || !(node.is(Equal) || node.is(ULess) || node.is(SLess));
  });
  Term rest = condition;
  auto exclude = [&](Term p, Term q) { rest = graph.both(rest, graph.negate(graph.both(p, q))); };
  for (size_t first = 0; first < atoms.size() && atoms.size() <= kMostRelatedAtoms; ++first)
    for (Term other : atoms) {
      Node x = graph[atoms[first]], y = graph[other];
      if (other == atoms[first] ||
          (x.operands[0] != y.operands[0] && x.operands[0] != y.operands[1]))
        continue;
      Term p = graph.conditionOf(atoms[first]), q = graph.conditionOf(other);
      if (x.op == y.op && x.op != Equal && x.operands[0] == y.operands[1] &&
          x.operands[1] == y.operands[0])
        exclude(p, q);
      if (!graph.bitsOf(x.operands[1]) || !graph.bitsOf(y.operands[1]))
        continue;
      Term holdsAtBound = graph.compare(y.op, x.operands[1], y.operands[1]);
      if (x.op == Equal)
        exclude(p, holdsAtBound == kTrue ? graph.negate(q) : q);
      else if (x.op == y.op && holdsAtBound == kTrue)
        exclude(p, graph.negate(q));
    }
  return known[{condition}] = rest == kFalse;
}

bool Equality::compare(Term a, Term b, Term care) {
  Node x = graph[a], y = graph[b];
  if (refines && x.kind == Kind::Undefined)
    return true;
  if (x.width == 1)
    return graph.both(care, graph.differ(a, b)) == kFalse ||
           isImpossible(graph.both(link({&a, 1}, {&b, 1}, care), graph.differ(a, b)));
  if (x.kind == Kind::Merge || y.kind == Kind::Merge)
    return compareArms(a, b, care);
  if (compareOperands(a, b, care) || compareSums(a, b, care) || splitOperand(a, b, care))
    return true;
  if (!refines || x.kind != Kind::Arithmetic)
    return false;
  // An optimizer may work out a function of constants, as a driver may.
  if (y.kind == Kind::Constant && graph.evaluateFunctions(a) == b)
    return true;
  std::optional<Term> isUndefined = scalar::buildIsUndefined(graph, x.op, x.width, x.operands);
  bool isOpen = isUndefined && graph.implies(care, *isUndefined);
  hasFilledIn |= isOpen;
  return isOpen;
}

bool Equality::compareArms(Term a, Term b, Term care) {
  std::vector<Arm> left = graph.armsOf(a), right = graph.armsOf(b);
  graph.spend(left.size() * right.size());
  if (left.size() > 1 && right.size() > 1) {
    Terms first, second;
    std::ranges::transform(left, std::back_inserter(first), &Arm::guard);
    std::ranges::transform(right, std::back_inserter(second), &Arm::guard);
    care = link(first, second, care);
  }
  for (Arm own : left)
    for (Arm other : right)
      if (own.value != other.value &&
          !holds(own.value, other.value, graph.both(care, graph.both(own.guard, other.guard))))
        return false;
  return true;
}

Term Equality::link(std::span<const Term> first, std::span<const Term> second, Term care) {
  Terms left, right;
  for (Term each : first)
    graph.addAtoms(each, left);
  for (Term each : second)
    graph.addAtoms(each, right);
  graph.spend(left.size() + right.size());
  auto matters = [&](std::span<const Term> conditions, Term atom) {
    Term result = kFalse;
    for (Term each : conditions)
      result = graph.either(result, graph.dependsOn(each, atom));
    return result;
  };
  Term linked = care;
  Terms others = without(right, left);
  for (Term x : without(left, right)) {
    size_t tries = 0;
    for (Term &y : others) {
      if (refines && graph.kindOf(x) == Kind::Undefined && graph.kindOf(y) == Kind::Undefined) {
        linked =
            graph.both(linked, graph.compare(Equal, graph.conditionOf(x), graph.conditionOf(y)));
        break;
      }
      if (!graph[x].isLike(graph[y]) || graph[x].operands.empty())
        continue;
      if (++tries > kMostUnlinkedAtoms)
        break;
      // Each version has simplified its atom for the paths on which it is tested.
      Term where = care;
      if (!compareOperands(x, y, where)) {
        where = graph.both(linked, graph.both(matters(first, x), matters(second, y)));
        if (where == kFalse || where == care || !compareOperands(x, y, where))
          continue;
      }
      Term agree = graph.compare(Equal, graph.conditionOf(x), graph.conditionOf(y));
      linked = graph.both(linked, graph.ifThenElse(where, agree, kTrue));
      // An undefined atom can match only one, or else those would count as equal.
      if (where == care || (refines && graph[x].hasUndefined))
        break;
    }
  }
  return linked;
}

bool Equality::compareOutputs(const Node &a, const Node &b, Term care) {
  for (Term own : a.operands) {
    Node output = graph[own];
    auto other =
        std::ranges::find(b.operands, output.data, [&](Term each) { return graph[each].data; });
    Term unwritten = graph.opaque({.kind = Kind::Undefined,
                                   .width = graph.widthOf(output.operands[0]),
                                   .tag = 1,
                                   .data = output.data});
    if (!holds(output.operands[0],
               other == b.operands.end() ? unwritten : graph[*other].operands[0], care))
      return false;
  }
  bool areAsMany = a.operands.size() == b.operands.size();
  hasFilledIn |= refines && !areAsMany;
  return refines || areAsMany;
}

bool Equality::compareOperands(Term a, Term b, Term care) {
  Node x = graph[a], y = graph[b];
  if (x.kind == Kind::Outputs && y.kind == Kind::Outputs)
    return compareOutputs(x, y, care);
  if (!x.isLike(y) || x.operands.empty())
    return false;
  // A convergent call reads other invocations, for which `care` need not hold.
  if (x.kind == Kind::Token && !holds(x.operands[0], y.operands[0], kTrue))
    return false;
  if (x.kind == Kind::Token)
    care = x.operands[0];
  else if (x.kind == Kind::Call && graph.callOf(x).isConvergent)
    care = graph[x.operands[0]].operands[0];

  size_t step = x.kind == Kind::Dot || commutes(x) ? 2 : 1;
  for (size_t index = 0; index < x.operands.size(); index += step) {
    Term p = x.operands[index], q = x.operands[index + step - 1];
    Term r = y.operands[index], s = y.operands[index + step - 1];
    if (p == s || q == r)
      std::swap(r, s);
    if (!(holds(p, r, care) && holds(q, s, care)) &&
        !(step == 2 && p != r && q != s && holds(p, s, care) && holds(q, r, care)))
      return false;
  }
  congruent.emplace_back(a, b);
  return true;
}

/// Sums and products are ordered by their terms, so equal parts need not stand in the same place.
bool Equality::compareSums(Term a, Term b, Term care) {
  Node x = graph[a], y = graph[b];
  if (x.kind != y.kind || (x.kind != Kind::Sum && x.kind != Kind::Product))
    return false;
  Terms replaced(x.operands.begin(), x.operands.end());
  for (Term &own : replaced) {
    if (graph.bitsOf(own) || std::ranges::count(y.operands, own) != 0)
      continue;
    for (Term other : y.operands)
      if (!graph.bitsOf(other) && std::ranges::count(replaced, other) == 0 &&
          holds(own, other, care)) {
        own = other;
        break;
      }
  }
  return graph.rebuild(a, replaced) == b;
}

/// Takes a Merge out of the operands of either term, so that the rules apply to each of its arms.
bool Equality::splitOperand(Term a, Term b, Term care) {
  for (Term term : {a, b}) {
    Node node = graph[term];
    bool isRewritten = node.kind == Kind::Sum || node.kind == Kind::Product ||
                       node.kind == Kind::Address ||
                       ((node.kind == Kind::Arithmetic || node.kind == Kind::Pick ||
                         node.kind == Kind::Load || node.kind == Kind::Store) &&
                        !graph[a].isLike(graph[b]));
    auto choice = std::ranges::find_if(node.operands, [&](Term each) {
      return graph.kindOf(each) == Kind::Merge && graph[each].operands.size() <= 2 * kMostSplitArms;
    });
    if (!isRewritten || choice == node.operands.end())
      continue;
    return std::ranges::all_of(graph.armsOf(*choice), [&](Arm arm) {
      Term where = graph.both(care, arm.guard);
      if (where == kFalse)
        return true;
      Terms operands;
      for (Term each : node.operands)
        operands.push_back(each == *choice ? arm.value : graph.prune(each, where));
      Term rebuilt = graph.rebuild(term, operands);
      return term == a ? holds(rebuilt, b, where) : holds(a, rebuilt, where);
    });
  }
  return false;
}

} // namespace spvrt::prove
