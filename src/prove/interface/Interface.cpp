#include "prove/interface/Interface.h"

#include "prove/execute/Partners.h"
#include "prove/execute/Variations.h"
#include "prove/interface/Version.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

std::string modelOf(const Instruction &entry) {
  return enumerantName("ExecutionModel", entry.operand(0));
}

std::vector<Change> compareEntries(const model::Entry &original, const model::Entry &second,
                                   Host host, const model::Premises *premises) {
  prove::Programs programs(original, second, {}, premises);
  std::vector<Change> changes;
  try {
    changes = compare(prove::Pair(programs, {}), host);
  } catch (const prove::OverBudget &) {
    prove::Programs smaller(original, second, {.mostCells = prove::kFewCells}, premises);
    return compare(prove::Pair(smaller, {.isCoarse = true}), host);
  }
  // An optimizer that unrolls a loop finds more code to be dead.
  try {
    if (!changes.empty() && programs.hasLoops())
      if (compare(prove::Pair(programs, {{.constantTrips = prove::kConstantTrips}}), host).empty())
        return {};
  } catch (const prove::OverBudget &) {
    return changes;
  }
  return changes;
}

/// The defaults of specialization constants may be placeholders that give an array no elements.
std::vector<Change> tryEntries(const model::Module &original, const model::Module &second,
                               prove::Partners partners, Host host,
                               const model::Premises *premises) {
  std::string cause;
  try {
    return compareEntries({original, *partners.original}, {second, *partners.second}, host,
                          premises);
  } catch (const model::Unsupported &unsupported) {
    cause = unsupported.what();
  } catch (const prove::OverBudget &) {
    cause = "it is too large";
  }
  if (std::ranges::equal(original.module().allWords(), second.module().allWords()))
    return {};
  for (const model::Specializations &values : prove::varyConstants(original))
    try {
      prove::Variation before(original, *partners.original, values),
          after(second, *partners.second, values);
      return compareEntries(before.entry, after.entry, host, premises);
    } catch (const model::Unsupported &) {
      continue;
    } catch (const prove::OverBudget &) {
      break;
    }
  return {{Change::Effect::NotCompared, "the interfaces were not compared, as " + cause}};
}

} // namespace

std::vector<Change> compare(const prove::Pair &pair, Host host, Congruent congruent) {
  Version original(pair, 0), second(pair, 1);
  Changes changes;
  compareModes(original, second, host, changes);
  compareStageVariables(original, second, changes);
  compareResources(original, second, changes);
  compareQualifiers(original, second, changes);
  compareStaticUses(original, second, changes);
  comparePrecision(original, second, congruent, changes);
  compareAccesses(original, second, changes);
  return std::move(changes.all);
}

Result<std::vector<Change>> compare(WordSpan original, WordSpan second,
                                    const std::string &entryPoint, Host host,
                                    const model::PremisesByEntry &premises) try {
  model::Module before(original), after(second);
  Result<std::vector<prove::Partners>> pairs = prove::pairEntryPoints(before, after, entryPoint);
  if (!pairs)
    return pairs.error();
  Changes changes;
  for (auto [entry, partner] : *pairs) {
    std::string name = formatted("the {} entry point '{}'", modelOf(*entry), entry->string(2));
    if (!partner || (partner->operand(0) != entry->operand(0) && pairs->size() > 1))
      changes.add(formatted("the second version lacks {}", name));
    else if (partner->operand(0) != entry->operand(0))
      changes.add(formatted("the execution model changes from {} to {}", modelOf(*entry),
                            modelOf(*partner)));
    else
      for (Change &change : tryEntries(before, after, {entry, partner}, host,
                                       premises.of(std::string(entry->string(2)))))
        changes.add(pairs->size() > 1 ? formatted("in {}, {}", name, change.what) : change.what,
                    change.effect);
  }
  std::multimap<Change::Effect, Change> byEffect;
  for (Change &change : changes.all)
    byEffect.emplace(change.effect, std::move(change));
  std::vector<Change> ordered;
  for (auto &[effect, change] : byEffect)
    ordered.push_back(std::move(change));
  return ordered;
} catch (const model::Unsupported &cause) {
  return Error{ErrorKind::InvalidInput, cause.what()};
}

} // namespace spvrt::interface
