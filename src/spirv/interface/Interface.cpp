#include "spirv/interface/Interface.h"

#include "spirv/interface/Version.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

using Entries = std::vector<const Instruction *>;

Entries entriesOf(const binary::Module &module) {
  Entries entries;
  for (const Instruction &inst : module.instructions())
    if (inst.opcode() == Op::OpEntryPoint)
      entries.push_back(&inst);
  return entries;
}

std::string modelOf(const Instruction &entry) {
  return enumerantName("ExecutionModel", entry.operand(0));
}

/// The candidate with the name and model of `entry`, or else the only one of two lone entry points,
/// or else one with its name alone.
const Instruction *partnerOf(const Instruction &entry, bool isAlone, const Entries &candidates) {
  const Instruction *partner = isAlone && candidates.size() == 1 ? candidates[0] : nullptr;
  for (const Instruction *candidate : candidates)
    if (candidate->string(2) == entry.string(2) &&
        (!partner || candidate->operand(0) == entry.operand(0)))
      partner = candidate;
  return partner;
}

std::vector<Change> compareEntries(const Version &original, const Version &second, Host host) {
  Changes changes;
  compareModes(original, second, host, changes);
  for (auto compareTopic :
       {compareStageVariables, compareResources, comparePrecision, compareAccesses})
    compareTopic(original, second, changes);
  return std::move(changes.all);
}

} // namespace

Result<std::vector<Change>> compare(WordSpan original, WordSpan second,
                                    const std::string &entryPoint, Host host) {
  Result<binary::Module> left = binary::Module::parse(original);
  if (!left)
    return left.error();
  Result<binary::Module> right = binary::Module::parse(second);
  if (!right)
    return right.error();
  Entries entries = entriesOf(*left), candidates = entriesOf(*right);
  bool isAlone = entries.size() == 1 || !entryPoint.empty();
  if (!entryPoint.empty()) {
    std::erase_if(entries,
                  [&](const Instruction *entry) { return entry->string(2) != entryPoint; });
    if (entries.empty())
      return Error{ErrorKind::Usage, formatted("the original has no entry point '{}'", entryPoint)};
  }

  Declarations before(*left), after(*right);
  Changes changes;
  for (const Instruction *entry : entries) {
    std::string name = formatted("the {} entry point '{}'", modelOf(*entry), entry->string(2));
    const Instruction *partner = partnerOf(*entry, isAlone && entries.size() == 1, candidates);
    if (!partner || (partner->operand(0) != entry->operand(0) && entries.size() > 1))
      changes.add(formatted("the second version lacks {}", name));
    else if (partner->operand(0) != entry->operand(0))
      changes.add(formatted("the execution model changes from {} to {}", modelOf(*entry),
                            modelOf(*partner)));
    else
      for (Change &change : compareEntries(Version(before, *entry), Version(after, *partner), host))
        changes.add(entries.size() > 1 ? formatted("in {}, {}", name, change.what) : change.what,
                    change.effect);
  }
  std::vector<Change> ordered;
  for (auto effect : {Change::Effect::Behavior, Change::Effect::WeakerSynchronization})
    for (const Change &change : changes.all)
      if (change.effect == effect)
        ordered.push_back(change);
  return ordered;
}

} // namespace spvrt::interface
