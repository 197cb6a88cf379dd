#include "run/harness/Constants.h"

namespace spvrt::harness {
namespace {

/// The constants that types, indices and the workgroup size are made from, at any remove.
std::set<Id> findShapingConstants(const Index &index) {
  std::set<Id> shaping;
  std::vector<const Instruction *> pending;
  for (const Instruction &instruction : index.module().instructions())
    if (instruction.spec->role == binary::Role::Type ||
        instruction.opcode() == Op::OpExecutionModeId ||
        instruction.spec->name.find("AccessChain") != std::string_view::npos ||
        (instruction.spec->role == binary::Role::Constant &&
         index.decoration(instruction.result, spv::Decoration::BuiltIn)))
      pending.push_back(&instruction);
  while (!pending.empty()) {
    const Instruction &user = *pending.back();
    pending.pop_back();
    for (size_t operand = 0; operand < user.operands.size(); ++operand)
      if (Id id = user.operand(operand); user.operands[operand].isId() &&
                                         index[id].spec->role == binary::Role::Constant &&
                                         shaping.insert(id).second)
        pending.push_back(&index[id]);
  }
  return shaping;
}

} // namespace

Constants::Constants(WordSpan words, const run::Inputs &inputs) {
  Index index(words, {});
  std::set<Id> shaping = findShapingConstants(index);
  std::map<std::string, uint32_t> ids;
  for (const Instruction &instruction : index.module().instructions()) {
    Id result = instruction.result;
    std::optional<uint32_t> id = index.decoration(result, spv::Decoration::SpecId);
    if (!id || index.value(result).size() != 1)
      continue;
    ids[std::to_string(*id)] = *id;
    if (!index.name(result).empty())
      ids.emplace(index.name(result), *id);
    Constant described{index.scalar(instruction.type),
                       index[instruction.type].opcode() == Op::OpTypeBool, false,
                       index.value(result)[0]};
    constants.emplace(*id, described).first->second.shapesModule |= shaping.contains(result);
  }

  for (const auto &[name, text] : inputs.specializations) {
    auto id = ids.find(name);
    if (id == ids.end())
      throw BadOverride("the module has no specialization constant '" + name + "'");
    const Constant &constant = constants.at(id->second);
    std::optional<uint64_t> value = constant.scalar.parse(text);
    if (constant.isBoolean && (text == "true" || text == "false"))
      value = text == "true";
    if (!value || (constant.isBoolean && *value > 1))
      throw BadOverride("'" + text + "' is no value for the specialization constant '" + name +
                        "'");
    overrides[id->second] = *value;
  }
}

std::vector<plan::Specialization> Constants::forFill(uint32_t fill) const {
  std::vector<plan::Specialization> values;
  for (const auto &[id, constant] : constants) {
    Scalar scalar = constant.scalar;
    uint64_t changed = constant.initial == 0 ? 1 : (constant.initial - 1) & scalar.mask();
    if (scalar.isFloat())
      changed = scalar.fromNumber(scalar.toNumber(constant.initial) * 0.75 + 0.375);
    else if (!constant.isBoolean && constant.initial == 1)
      changed = 2;
    if (auto given = overrides.find(id); given != overrides.end())
      values.push_back({id, scalar.size(), given->second});
    else if (FillKind(fill % kFillKinds) == FillKind::Signed && !constant.shapesModule)
      values.push_back({id, scalar.size(), changed});
  }
  return values;
}

} // namespace spvrt::harness
