#include "prove/execute/LoopClasses.h"

namespace spvrt::prove {
namespace {

/// How many classes a loop or a value is compared with, where no class has its very terms.
constexpr size_t kMostTries = 48;

} // namespace

uint32_t LoopClasses::findInstance(uint32_t parent, uint32_t header, uint32_t pass) {
  return instances.try_emplace({parent, header, pass}, instances.size() + 2).first->second;
}

uint32_t LoopClasses::classOf(uint32_t instance, uint32_t depth) const {
  auto found = oldClasses.find({instance, scalar::kNone});
  return found == oldClasses.end() ? depth : found->second;
}

uint32_t LoopClasses::classOf(uint32_t instance, uint32_t cell, Width width) const {
  auto found = oldClasses.find({instance, cell});
  return found == oldClasses.end() ? width : found->second;
}

uint32_t LoopClasses::classify(uint32_t within, uint32_t old, std::pair<Term, Term> terms,
                               std::pair<Term, Term> cares, bool isOriginal) {
  Family &family = families[{within, old}];
  auto agree = [&](Equality &equality, std::pair<Term, Term> other) {
    return equality.holds(other.first, terms.first, cares.first) &&
           equality.holds(other.second, terms.second, cares.second);
  };
  auto admits = [&](const Class &own) {
    if (isOriginal || !own.isOfOriginal)
      return own.terms == terms;
    return agree(refining, own.terms) && (!own.refined || agree(exact, *own.refined));
  };
  auto join = [&](size_t index) {
    Class &own = family.classes[family.lastMatch = index];
    if (!isOriginal && !own.refined)
      own.refined = terms;
    return own.number;
  };
  size_t count = family.classes.size();
  if (auto found = family.byTerms.find(terms);
      found != family.byTerms.end() && admits(family.classes[found->second]))
    return join(found->second);
  for (size_t tries = 0; !isOriginal && tries < std::min(count, kMostTries); ++tries) {
    size_t start = family.lastMatch + count - std::min(count, kMostTries / 4) + 1;
    size_t index =
        count <= kMostTries ? (family.lastMatch + tries) % count : (start + tries) % count;
    if (admits(family.classes[index]))
      return join(index);
  }
  hasSplit |= count != 0;
  family.byTerms[terms] = count;
  // The first keeps the number, so that the next round finds most of its terms already made.
  return family.classes.emplace_back(Class{count == 0 ? old : ++lastClass, terms, isOriginal})
      .number;
}

void LoopClasses::add(Loop &loop) {
  loop.newClass = newClasses[{loop.instance, scalar::kNone}] =
      classify(scalar::kNone, loop.oldClass, {kTrue, graph.constrain(loop.goesRound, loop.entered)},
               {kTrue, loop.entered}, loop.isOriginal);
  for (Value &value : loop.values) {
    uint32_t old = classOf(loop.instance, value.cell, graph.widthOf(value.initial));
    value.newClass = newClasses[{loop.instance, value.cell}] =
        classify(loop.newClass, old, {value.initial, value.next}, {loop.entered, loop.goesRound},
                 loop.isOriginal);
  }
}

bool LoopClasses::endRound() {
  oldClasses = std::exchange(newClasses, {});
  families.clear();
  return std::exchange(hasSplit, false);
}

} // namespace spvrt::prove
