#include "run/harness/Constants.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

/// The constants that types, indices and the workgroup size are made from, at any remove.
std::set<Id> findShapingConstants(const Module &module, bool isOnlyWorkgroup) {
  std::set<Id> shaping;
  std::vector<const Instruction *> pending;
  for (const Instruction &instruction : module.instructions())
    if ((!isOnlyWorkgroup &&
         (instruction.spec->role == binary::Role::Type || instruction.has(Trait::AccessChain) ||
          instruction.opcode() == model::newer::kRawAccessChain)) ||
        instruction.opcode() == Op::OpExecutionModeId ||
        (instruction.spec->role == binary::Role::Constant &&
         module.decoration(instruction.result, spv::Decoration::BuiltIn)))
      pending.push_back(&instruction);
  while (!pending.empty()) {
    const Instruction &user = *pending.back();
    pending.pop_back();
    for (size_t operand = 0; operand < user.operands.size(); ++operand)
      if (Id id = user.operand(operand); user.operands[operand].isId() &&
                                         module[id].spec->role == binary::Role::Constant &&
                                         shaping.insert(id).second)
        pending.push_back(&module[id]);
  }
  return shaping;
}

/// GLSL's `local_size_x_id` has the default 1, which no host uses. A constant with the same id says
/// what it is meant to be, and otherwise the workgroup gets 64 invocations.
Specializations chooseWorkgroup(const Module &module) {
  std::map<uint32_t, std::set<uint64_t>> defaults;
  std::multiset<uint32_t> sizes; // One id may size several axes.
  uint64_t others = 1;
  for (const Instruction &instruction : module.instructions()) {
    if (auto id = module.decoration(instruction.result, spv::Decoration::SpecId))
      if (module.value(instruction.result).size() == 1)
        defaults[*id].insert(module.value(instruction.result)[0]);
    bool isMode = instruction.opcode() == Op::OpExecutionModeId &&
                  instruction.operand(1) == word(spv::ExecutionMode::LocalSizeId);
    if (!isMode && (instruction.opcode() != Op::OpSpecConstantComposite ||
                    module.decoration(instruction.result, spv::Decoration::BuiltIn) !=
                        word(spv::BuiltIn::WorkgroupSize)))
      continue;
    others = 1;
    for (size_t operand = isMode ? 2 : 0; operand < instruction.operands.size(); ++operand)
      if (auto id = module.decoration(instruction.operand(operand), spv::Decoration::SpecId))
        sizes.insert(*id);
      else if (!module.value(instruction.operand(operand)).empty())
        others *= module.value(instruction.operand(operand))[0];
  }
  Specializations chosen;
  std::erase_if(sizes, [&](uint32_t id) {
    uint64_t largest = defaults[id].empty() ? 1 : *defaults[id].rbegin();
    others *= std::max<uint64_t>(largest, 1);
    if (largest > 1 && defaults[id].size() > 1)
      chosen[id] = largest;
    return largest > 1;
  });
  for (uint32_t id : sizes)
    chosen[id] = 1;
  for (uint64_t total = others; !sizes.empty() && total != 0 && total < 64;)
    for (auto id = sizes.begin(); id != sizes.end() && total < 64; id = sizes.upper_bound(*id)) {
      chosen[*id] *= 2;
      total <<= sizes.count(*id);
    }
  return chosen;
}

} // namespace

Constants::Constants(std::span<const WordSpan> versions, const run::Inputs &inputs) {
  std::map<std::string, uint32_t> ids;
  for (WordSpan words : versions) {
    Module module(words, {});
    fixedValues.push_back(chooseWorkgroup(module));
    std::set<Id> shaping = findShapingConstants(module, false),
                 sizing = findShapingConstants(module, true);
    for (const Instruction &instruction : module.instructions()) {
      Id result = instruction.result;
      std::optional<uint32_t> id = module.decoration(result, spv::Decoration::SpecId);
      if (!id || module.value(result).size() != 1)
        continue;
      ids[std::to_string(*id)] = *id;
      if (!module.name(result).empty())
        ids.emplace(module.name(result), *id);
      Constant described{module.scalar(instruction.type),
                         module[instruction.type].opcode() == Op::OpTypeBool, false, false,
                         module.value(result)[0]};
      Constant &constant = constants.emplace(*id, described).first->second;
      constant.shapesModule |= shaping.contains(result);
      constant.sizesWorkgroup |= sizing.contains(result);
    }
  }

  for (const auto &[name, text] : inputs.specializations) {
    auto id = ids.find(name);
    if (id == ids.end() && inputs.mayNotFit)
      continue;
    if (id == ids.end())
      throw BadOverride("the module has no specialization constant '" + name + "'");
    overridden.insert("--spec " + name);
    const Constant &constant = constants.at(id->second);
    std::optional<uint64_t> value = constant.scalar.parse(text);
    if (constant.isBoolean && (text == "true" || text == "false"))
      value = text == "true";
    if (!value || (constant.isBoolean && *value > 1))
      throw BadOverride("'" + text + "' is no value for the specialization constant '" + name +
                        "'");
    givenValues[id->second] = *value;
    for (Specializations &fixed : fixedValues)
      fixed[id->second] = *value;
  }
}

bool Constants::isFree(uint32_t id) const {
  return !constants.at(id).shapesModule && !fixedValues.front().contains(id);
}

uint32_t Constants::setCount() const {
  uint32_t count = 1;
  for (const auto &[id, constant] : constants)
    count += isFree(id) ? (constant.isBoolean && count == 1 ? 1 : 2) : 0;
  return std::min(count, 4U);
}

std::vector<Specializations> Constants::reshapings() const {
  // A host often must keep equal constants equal, so they change together.
  std::map<std::pair<bool, uint64_t>, std::vector<uint32_t>> groups;
  for (const auto &[id, constant] : constants)
    if (auto chosen = fixedValues[0].find(id);
        !isFree(id) && !givenValues.contains(id) && !constant.scalar.isFloat())
      groups[{constant.isBoolean,
              chosen == fixedValues[0].end() ? constant.initial : chosen->second}]
          .push_back(id);
  std::vector<Specializations> all;
  for (bool isFirst : {true, false})
    for (const auto &[key, ids] : groups) {
      auto [isBoolean, value] = key;
      bool sizesWorkgroup =
          std::ranges::any_of(ids, [&](uint32_t id) { return constants.at(id).sizesWorkgroup; });
      // Workgroups stay powers of two, as reductions need, and an axis that is not used stays so.
      uint64_t other = isBoolean        ? !value
                       : isFirst        ? 2 * value
                       : sizesWorkgroup ? value / 2
                                        : value + 1;
      if (isBoolean ? !isFirst
                    : other == value || (sizesWorkgroup && value == 1) ||
                          (!isFirst && other == 2 * value) || other > 1 << 16)
        continue;
      all.emplace_back();
      for (uint32_t id : ids)
        all.back()[id] = other;
    }
  return all;
}

std::vector<plan::Specialization> Constants::values(size_t version, uint32_t set) const {
  std::vector<plan::Specialization> values;
  uint32_t place = 0;
  for (const auto &[id, constant] : constants) {
    Scalar scalar = constant.scalar;
    if (auto given = fixedValues[version].find(id); given != fixedValues[version].end()) {
      values.push_back({id, scalar.size(), given->second});
      continue;
    }
    // Set 1 changes all, and sets 2 and 3 every other one.
    if (set == 0 || !isFree(id) || (set > 1 && place++ % 2 != set % 2))
      continue;
    uint64_t changed = constant.initial == 0 ? 1 : constant.initial - 1;
    if (scalar.isFloat())
      changed =
          scalar.fromNumber(scalar.toNumber(constant.initial) * 0.75 + (set > 1 ? -1.5 : 0.375));
    else if (!constant.isBoolean && set > 1)
      changed = constant.initial + 2;
    else if (!constant.isBoolean && constant.initial == 1)
      changed = 2;
    values.push_back({id, scalar.size(), changed & scalar.mask()});
  }
  return values;
}

} // namespace spvrt::harness
