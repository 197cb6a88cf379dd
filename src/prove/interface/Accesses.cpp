#include "prove/interface/Synchronization.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

using Effect = Change::Effect;

std::string_view nameOf(Reach reach) {
  constexpr std::string_view kNames[] = {"Invocation",  "Subgroup", "ShaderCall",  "Workgroup",
                                         "QueueFamily", "Device",   "specialized", "no"};
  return kNames[static_cast<size_t>(reach)];
}

/// Such as `loses Coherent`; empty if `after` promises all that `before` does.
std::string lossOf(const Guarantees &before, const Guarantees &after) {
  // An atomic is also coherent, and what is coherent is not private: name only the cause.
  auto isImplied = [&](const std::string &name) {
    return (name == "Coherent" && before.contains("atomicity")) ||
           (name == "NonPrivate" && before.contains("Coherent")) ||
           (name == kNonUniformOperand && !after.contains("NonUniform"));
  };
  std::string lost, narrowed;
  for (const auto &[name, reach] : before) {
    auto found = after.find(name);
    if (isImplied(name))
      continue;
    if (found == after.end())
      lost += (lost.empty() ? "loses " : ", ") + name;
    else if (found->second < reach)
      narrowed += formatted("{}{} from {} to {} scope", narrowed.empty() ? "narrows " : ", ", name,
                            nameOf(reach), nameOf(found->second));
  }
  return lost + (lost.empty() || narrowed.empty() ? "" : " and ") + narrowed;
}

/// The operations that do the same to the same object, and to the same member if there are any.
std::vector<const Operation *> peersOf(const Operation &operation,
                                       const std::set<Operation> &others) {
  std::vector<const Operation *> peers, ofMember;
  for (const Operation &other : others)
    if (other.object == operation.object && other.kind == operation.kind) {
      peers.push_back(&other);
      if (other.member == operation.member)
        ofMember.push_back(&other);
    }
  return ofMember.empty() ? peers : ofMember;
}

/// The strongest operations must remain, and none may be weaker than the weakest was.
void compareOperations(const std::set<Operation> &before, const std::set<Operation> &after,
                       Changes &changes) {
  Effect effect = Effect::WeakerSynchronization;
  auto report = [&](const Operation &old, const Operation &now) {
    changes.add(formatted("{} {} {}", old.kind, old.name, lossOf(old.guarantees, now.guarantees)),
                effect);
  };
  auto keeps = [](const Operation &old, const Operation &now) {
    return lossOf(old.guarantees, now.guarantees).empty();
  };
  for (const Operation &old : before) {
    std::vector<const Operation *> peers = peersOf(old, after);
    if (peers.empty() && old.isAtomic)
      changes.add("only the original has atomic operations on " + old.name, effect);
    else if (!peers.empty() &&
             std::ranges::none_of(peers, [&](const Operation *now) { return keeps(old, *now); }))
      report(old, *peers.back());
  }
  for (const Operation &now : after) {
    std::vector<const Operation *> peers = peersOf(now, before);
    std::erase_if(peers, [&](const Operation *old) { return old->isAtomic != now.isAtomic; });
    if (!peers.empty() &&
        std::ranges::none_of(peers, [&](const Operation *old) { return keeps(*old, now); }))
      report(*peers.front(), now);
  }
}

/// An index may go without NonUniform only as it does in the original: the same index, or else one
/// that the second version no longer has.
void compareIndexing(const std::set<Operation> &before, const std::set<Operation> &after,
                     const Version &second, Changes &changes) {
  for (const Operation &now : after) {
    std::vector<const Operation *> same, replaced;
    for (const Operation &old : before)
      if (old.object == now.object && old.member == now.member)
        same.push_back(&old);
      else if (old.object == now.object && (!second.isLive(old.member)))
        replaced.push_back(&old);
    const std::vector<const Operation *> &peers = same.empty() ? replaced : same;
    if (peers.empty() && !now.guarantees.contains(kNonUniformOperand))
      changes.add(
          formatted("{} {} gets an index that may vary, without NonUniform", now.kind, now.name));
    else if (!peers.empty() && std::ranges::none_of(peers, [&](const Operation *old) {
               return lossOf(old->guarantees, now.guarantees).empty();
             }))
      changes.add(
          formatted("{} {} {}", now.kind, now.name, lossOf(peers[0]->guarantees, now.guarantees)));
  }
}

} // namespace

void compareAccesses(const Version &original, const Version &second, Changes &changes) {
  // Ordering memory that the second version does not access would achieve nothing.
  uint32_t memories = memoriesOf(second);
  Synchronization before = synchronizationOf(original, memories),
                  after = synchronizationOf(second, memories);
  compareIndexing(before.indexed, after.indexed, second, changes);
  compareOperations(before.operations, after.operations, changes);
  if (std::string loss = lossOf(before.barriers, after.barriers); !loss.empty())
    changes.add("synchronization " + loss, Effect::WeakerSynchronization);
}

} // namespace spvrt::interface
