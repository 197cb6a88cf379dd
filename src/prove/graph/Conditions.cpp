// Conditions, as binary decision diagrams whose newest atom is on top, and the values that they
// choose among.

#include "prove/graph/Graph.h"

#include <algorithm>
#include <unordered_set>

namespace spvrt::prove {
namespace {

/// A Merge takes in the arms of its own values only while it has so few, which bounds the work of
/// each merge in deeply nested code.
constexpr size_t kMostFlatArms = 12;

} // namespace

Term Graph::ifThenElse(Term condition, Term then, Term otherwise) {
  then = then == condition ? kTrue : then;
  otherwise = otherwise == condition ? kFalse : otherwise;
  if (condition == kTrue || then == otherwise)
    return then;
  if (condition == kFalse)
    return otherwise;
  if (then == kTrue && otherwise == kFalse)
    return condition;
  Memo::Key key{condition, then, otherwise};
  if (Term known = decisions.find(key))
    return known;
  spend(1);
  Term atom = std::max({topOf(condition), topOf(then), topOf(otherwise)});
  auto isOfAtom = [&](Term each) { return each <= kTrue || topOf(each) == atom; };
  if (settings.isCoarse && !std::ranges::all_of(key, isOfAtom))
    return plain(Arithmetic::Select, 1, {condition, then, otherwise});
  auto where = [&](bool value) {
    return ifThenElse(cofactor(condition, atom, value), cofactor(then, atom, value),
                      cofactor(otherwise, atom, value));
  };
  Term high = where(true);
  return decisions.insert(key, decide(atom, high, where(false)));
}

/// The generalized cofactor of Coudert and Madre. It distributes over all boolean operations, so
/// guards that exclude each other still do.
Term Graph::constrain(Term condition, Term care) {
  if (care <= kTrue || condition <= kTrue)
    return condition;
  if (condition == care)
    return kTrue;
  Memo::Key key{condition, care, kNoTerm};
  if (Term known = restrictions.find(key))
    return known;
  spend(1);
  Term atom = std::max(topOf(condition), topOf(care));
  auto where = [&](bool value) {
    return constrain(cofactor(condition, atom, value), cofactor(care, atom, value));
  };
  if (cofactor(care, atom, true) == kFalse || cofactor(care, atom, false) == kFalse)
    return restrictions.insert(key, where(cofactor(care, atom, true) != kFalse));
  Term high = where(true);
  return restrictions.insert(key, decide(atom, high, where(false)));
}

Term Graph::assign(Term condition, Term atom, bool value) {
  Term literal = conditionOf(atom);
  return constrain(condition, value ? literal : negate(literal));
}

Term Graph::dependsOn(Term condition, Term atom) {
  Term high = assign(condition, atom, true);
  return differ(high, assign(condition, atom, false));
}

void Graph::addAtoms(Term condition, Terms &atoms) const {
  std::unordered_set<Term> visited;
  for (Terms pending{condition}; !pending.empty();) {
    Term next = pending.back();
    pending.pop_back();
    if (next <= kTrue || !visited.insert(next).second)
      continue;
    atoms.push_back(topOf(next));
    pending.insert(pending.end(), {nodes[next].operands[1], nodes[next].operands[2]});
  }
  std::ranges::sort(atoms);
  atoms.erase(std::unique(atoms.begin(), atoms.end()), atoms.end());
}

std::vector<Arm> Graph::armsOf(Term term) const {
  if (kindOf(term) != Kind::Merge)
    return {{term, kTrue}};
  std::span<const Term> operands = nodes[term].operands;
  std::vector<Arm> arms;
  arms.reserve(operands.size() / 2);
  for (size_t index = 0; index < operands.size(); index += 2)
    arms.push_back({operands[index], operands[index + 1]});
  return arms;
}

/// Where two integers are equal, it does not matter which a minimum or a maximum takes. So one of
/// the two conditions that can make the choice stands for both. kNoTerm for another choice.
Term Graph::orderExtreme(Term condition, Term then, Term otherwise) {
  if (condition <= kTrue || nodes[condition].operands[1] > kTrue ||
      nodes[condition].operands[2] > kTrue)
    return kNoTerm;
  Node atom = nodes[topOf(condition)];
  if (!atom.is(Arithmetic::ULess) && !atom.is(Arithmetic::SLess))
    return kNoTerm;
  Term left = atom.operands[0], right = atom.operands[1];
  Term other = left == then ? otherwise : left == otherwise ? then : kNoTerm, isLess = kNoTerm;
  if (other == right && !bitsOf(right) && left > right)
    isLess = negate(less(atom.op, right, left));
  else if (other != kNoTerm && bitsOf(right) && bitsOf(other) == *bitsOf(right) - 1)
    isLess = less(atom.op, left, other);
  else
    return other == right ? condition : kNoTerm;
  return nodes[condition].operands[1] == kTrue ? isLess : negate(isLess);
}

Term Graph::merge(std::span<const Arm> given, Term care) {
  Width width = widthOf(given[0].value);
  if (width == 1) {
    if (given.size() == 2)
      return constrain(ifThenElse(given[0].guard, given[0].value, given[1].value), care);
    Term result = kFalse;
    for (Arm arm : given)
      result = either(result, both(arm.guard, arm.value));
    return constrain(result, care);
  }

  std::vector<Arm> arms;
  arms.reserve(kMostFlatArms);
  for (Arm arm : given)
    if (Term guard = constrain(arm.guard, care); guard != kFalse)
      arms.push_back({arm.value, guard});
  if (arms.size() <= 1)
    return prune(arms.empty() ? given[0].value : arms[0].value, care);
  Term extreme =
      arms.size() == 2 ? orderExtreme(arms[0].guard, arms[0].value, arms[1].value) : kNoTerm;
  if (extreme != kNoTerm && extreme != arms[0].guard) {
    arms[0].guard = constrain(extreme, care);
    arms[1].guard = negate(arms[0].guard);
  }

  size_t flatCount = 0;
  for (Arm &arm : arms) {
    if (kindOf(arm.value) == Kind::Merge && extreme == kNoTerm)
      arm.value = prune(arm.value, both(care, arm.guard));
    flatCount += kindOf(arm.value) == Kind::Merge ? nodes[arm.value].operands.size() / 2 : 1;
  }
  if (flatCount != arms.size() && flatCount <= kMostFlatArms && !settings.isCoarse &&
      extreme == kNoTerm)
    for (Arm outer : std::exchange(arms, {}))
      for (Arm inner : armsOf(outer.value))
        arms.push_back({inner.value, constrain(both(outer.guard, inner.guard), care)});

  std::ranges::sort(arms, {}, [](Arm arm) { return std::pair(arm.value, arm.guard); });
  Terms operands;
  operands.reserve(2 * arms.size());
  for (Arm arm : arms)
    if (!operands.empty() && operands[operands.size() - 2] == arm.value)
      operands.back() = either(operands.back(), arm.guard);
    else if (arm.guard != kFalse)
      operands.insert(operands.end(), {arm.value, arm.guard});
  return operands.size() == 2 ? operands[0]
                              : intern({.kind = Kind::Merge, .width = width, .operands = operands});
}

Term Graph::prune(Term term, Term care) {
  if (care <= kTrue)
    return term;
  if (kindOf(term) == Kind::Condition)
    return constrain(term, care);
  if (kindOf(term) != Kind::Merge)
    return term;
  Memo::Key key{term, care, kTrue};
  if (Term known = restrictions.find(key))
    return known;
  std::vector<Arm> arms = armsOf(term);
  spend(arms.size());
  bool changes =
      std::ranges::any_of(arms, [&](Arm arm) { return constrain(arm.guard, care) != arm.guard; });
  return restrictions.insert(key, changes ? merge(arms, care) : term);
}

} // namespace spvrt::prove
