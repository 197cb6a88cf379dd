#include "check/reduce/Counterparts.h"

#include "run/changes/Changes.h"

#include <algorithm>

namespace spvrt::reduce {
namespace {

using model::Id;
using model::Instruction;
using spv::Decoration;
using spv::Op;

/// These come and go as blocks are joined.
bool isScaffolding(const Instruction &instruction) {
  Op op = instruction.opcode();
  return op == Op::OpLabel || op == Op::OpBranch || op == Op::OpSelectionMerge ||
         op == Op::OpLoopMerge;
}

/// What both versions know a pointer's target by: its storage class, its decorations and, in a
/// block, its member. Empty for memory that the host does not see.
std::vector<uint64_t> interfaceKeyOf(const model::Module &module, Id pointer) {
  using enum spv::StorageClass;
  Id root = module.rootOf(pointer), first = 0;
  if (module[root].opcode() != Op::OpVariable || module.storage(root) == Function ||
      module.storage(root) == Private || module.storage(root) == Workgroup)
    return {};
  std::vector<uint64_t> key{static_cast<uint64_t>(module.storage(root))};
  for (Decoration which : {Decoration::DescriptorSet, Decoration::Binding, Decoration::Location,
                           Decoration::Component, Decoration::BuiltIn})
    key.push_back(module.decoration(root, which).value_or(model::kWhole));
  for (Id chain = pointer; chain != root; chain = module.baseOf(chain))
    if (module[chain].has(binary::Trait::PlainAccessChain) && module[chain].operands.size() > 1)
      first = module[chain].operand(1);
  if (first != 0 && module[module.contents(root)].opcode() == Op::OpTypeStruct)
    std::ranges::copy(module.value(first), std::back_inserter(key));
  return key;
}

/// Whether most of one version is found in the other, so that the code around an instruction shows
/// which is its counterpart.
bool areAlike(const changes::Changes &changes, const Versions &inputs) {
  constexpr double kLeastShare = 0.75;
  return std::ranges::any_of(std::array{0, 1}, [&](size_t side) {
    size_t doubtful = changes.changed[side].size() + changes.users[side].size();
    return static_cast<double>(doubtful) <=
           (1 - kLeastShare) * static_cast<double>(inputs[side].codeSize());
  });
}

/// The numbers of the instructions that are changed, or that use such a value or variable, however
/// indirectly.
std::set<size_t> findDependents(const model::Module &module, const std::vector<size_t> &changed) {
  std::set<size_t> found(changed.begin(), changed.end());
  for (size_t before = 0; before != found.size();) {
    before = found.size();
    for (const Instruction &user : module.instructions().subspan(module.globals().size())) {
      for (size_t at = 0; at < user.operands.size(); ++at)
        if (user.operands[at].isId() && found.contains(module.numberOf(module[user.operand(at)])))
          found.insert(module.numberOf(user));
      if (user.opcode() == Op::OpStore && found.contains(module.numberOf(user)))
        found.insert(module.numberOf(module[module.rootOf(user.operand(0))]));
    }
  }
  return found;
}

/// By instruction: the first one that computes its value in the same way, stores aside.
std::vector<size_t> numberValues(const model::Module &module) {
  std::vector<size_t> numbers(module.instructions().size() + 1);
  std::ranges::generate(numbers, [next = size_t{0}]() mutable { return next++; });
  std::map<std::vector<size_t>, size_t> known;
  for (const Instruction &each : module.instructions().subspan(module.globals().size())) {
    if (each.type == 0 || each.opcode() == Op::OpVariable ||
        each.opcode() == Op::OpFunctionParameter)
      continue;
    std::vector<size_t> key{static_cast<size_t>(each.opcode()), each.type};
    for (size_t at = 0; at < each.operands.size(); ++at)
      key.push_back(each.operands[at].isId() ? numbers[module.numberOf(module[each.operand(at)])]
                                             : each.operand(at));
    size_t number = module.numberOf(each);
    numbers[number] = known.try_emplace(std::move(key), number).first->second;
  }
  return numbers;
}

} // namespace

Counterparts::Counterparts(const Versions &inputs) {
  std::array modules{model::Module(inputs[0].words), model::Module(inputs[1].words)};
  changes::Changes changes = changes::findChangesByNames(modules[0], 0, modules[1], 0);
  for (size_t side : {0, 1}) {
    size_t count = modules[side].instructions().size() + 1;
    equals[side].resize(count);
    statements[side].resize(count);
    isChanged[side].resize(count);
    for (size_t number : changes.changed[side])
      isChanged[side][number] = !isScaffolding(modules[side].instructions()[number - 1]);
  }
  for (auto [first, second] : changes.partners)
    if (!isChanged[0][first] && !isChanged[1][second]) {
      equals[0][first] = second;
      equals[1][second] = first;
    }
  for (size_t side : {0, 1}) {
    uint32_t statement = 0;
    for (uint32_t number = equals[side].size() - 1; number != 0; --number) {
      if (equals[side][number] != 0 && modules[side].instructions()[number - 1].result == 0)
        statement = side == 0 ? number : equals[side][number];
      statements[side][number] = statement;
    }
  }
  // Where changed code computes a value again, an edit would reach only one of the two copies.
  for (size_t side : {0, 1}) {
    std::vector<size_t> values = numberValues(modules[side]);
    std::set<std::pair<uint32_t, size_t>> changedValues;
    for (size_t number : changes.changed[side])
      changedValues.emplace(statements[side][number], values[number]);
    for (size_t number = 1; number < values.size(); ++number)
      if (!isScaffolding(modules[side].instructions()[number - 1]) &&
          changedValues.contains({statements[side][number], values[number]}))
        equals[1 - side][std::exchange(equals[side][number], 0)] = 0;
  }
  if (areAlike(changes, inputs) || statementsOf(changedIn(inputs)).size() <= 1)
    return;
  // Two instructions may have been paired only for their shape.
  for (size_t side : {0, 1})
    for (size_t number : findDependents(modules[side], changes.changed[side]))
      equals[1 - side][std::exchange(equals[side][number], 0)] = 0;
}

InstructionSets Counterparts::changedIn(const Versions &versions) const {
  InstructionSets changed;
  for (size_t side : {0, 1})
    for (uint32_t origin : versions[side].origins)
      if (isChanged[side][origin])
        changed[side].insert(origin);
  return changed;
}

std::set<uint32_t> Counterparts::statementsOf(const InstructionSets &instructions) const {
  std::set<uint32_t> found;
  for (size_t side : {0, 1})
    for (uint32_t origin : instructions[side])
      found.insert(statements[side][origin]);
  return found;
}

Counterparts::Steps Counterparts::findCommonSteps(const Versions &versions) const {
  std::array<std::set<uint32_t>, 2> present;
  // By the edit of the original, whether or not that still has the instruction.
  std::map<Edit, Step> all;
  for (size_t side : {0, 1}) {
    present[side] = {versions[side].origins.begin(), versions[side].origins.end()};
    for (const Edit &edit : findEdits(versions[side]))
      if (uint32_t equal = equals[side][edit.origin])
        all[{edit.kind, edit.choice, side == 0 ? edit.origin : equal}][side] = {edit};
  }
  Steps found;
  for (auto &[lead, step] : all)
    // One version may have lost the instruction as dead code.
    if ((!step[0].empty() || !present[0].contains(lead.origin)) &&
        (!step[1].empty() || !present[1].contains(equals[0][lead.origin]))) {
      found.leads.push_back(lead);
      found.steps.push_back(std::move(step));
    }
  return found;
}

std::vector<Step> findInterfaceSteps(const Versions &versions) {
  struct Accesses {
    InstructionSets origins;
    bool hasLoads = false, hasStores = false;
  };
  std::map<std::vector<uint64_t>, Accesses> byTarget;
  for (size_t side : {0, 1}) {
    model::Module module(versions[side].words);
    for (const Instruction &access : module.instructions()) {
      if (access.opcode() != Op::OpLoad && access.opcode() != Op::OpStore)
        continue;
      Accesses &accesses = byTarget[interfaceKeyOf(module, access.operand(0))];
      accesses.origins[side].insert(versions[side].originOf(module.numberOf(access)));
      (access.opcode() == Op::OpLoad ? accesses.hasLoads : accesses.hasStores) = true;
    }
  }
  byTarget.erase(std::vector<uint64_t>());

  std::vector<Step> steps;
  for (const auto &[key, accesses] : byTarget) {
    // One version may load again what the other has kept, or load a whole block for one member.
    auto overlaps = [&](const auto &other) {
      auto [own, theirs] = std::ranges::mismatch(key, other.first);
      return (own == key.end()) != (theirs == other.first.end());
    };
    if ((accesses.hasLoads && accesses.hasStores) || std::ranges::any_of(byTarget, overlaps))
      continue;
    using enum Edit::Kind;
    for (Edit::Kind kind : accesses.hasStores ? std::vector{Remove} : std::vector{Zero, One}) {
      Step &step = steps.emplace_back();
      for (size_t side : {0, 1})
        for (uint32_t origin : accesses.origins[side])
          step[side].push_back({kind, 0, origin});
    }
  }
  return steps;
}

} // namespace spvrt::reduce
