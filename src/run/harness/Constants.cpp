#include "run/harness/Constants.h"

#include "model/contract/Satisfy.h"
#include "run/plan/Inputs.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

constexpr size_t kMostCombinations = 1024;

/// The SpecIds of the constants that an instruction's operands are made from, at any remove.
std::set<uint32_t> findSpecIds(const Module &module, std::vector<const Instruction *> pending) {
  std::set<Id> seen;
  std::set<uint32_t> found;
  while (!pending.empty()) {
    const Instruction &user = *pending.back();
    pending.pop_back();
    if (auto own = module.decoration(user.result, spv::Decoration::SpecId))
      found.insert(*own);
    for (size_t operand = 0; operand < user.operands.size(); ++operand)
      if (Id id = user.operand(operand); user.operands[operand].isId() &&
                                         module[id].spec->role == binary::Role::Constant &&
                                         seen.insert(id).second)
        pending.push_back(&module[id]);
  }
  return found;
}

bool sizesWorkgroup(const Module &module, const Instruction &instruction) {
  return instruction.opcode() == Op::OpExecutionModeId ||
         (instruction.spec->role == binary::Role::Constant &&
          module.decoration(instruction.result, spv::Decoration::BuiltIn));
}

/// The pairs of a value and a number with which an instruction compares it.
std::vector<std::pair<Id, uint64_t>> findComparisons(const Module &module,
                                                     const Instruction &instruction) {
  std::vector<std::pair<Id, uint64_t>> all;
  if (instruction.opcode() == Op::OpSwitch)
    for (size_t operand = 2; operand < instruction.operands.size(); operand += 2)
      all.emplace_back(instruction.operand(0), instruction.number(operand));
  size_t first = instruction.opcode() == Op::OpSpecConstantOp;
  const binary::InstructionSpec *spec =
      first ? binary::coreSet().find(instruction.operand(0)) : instruction.spec;
  for (size_t side = 0; spec && spec->has(Trait::Compares) && side < 2; ++side)
    if (Id other = instruction.operand(first + 1 - side); module[other].opcode() == Op::OpConstant)
      all.emplace_back(instruction.operand(first + side), module.value(other)[0]);
  // So do `min`, `max` and `clamp`.
  for (size_t a = 2; isStd450(instruction) && instruction.has(Trait::OrdersOperands) &&
                     a < instruction.operands.size();
       ++a)
    for (size_t b = 2; b < instruction.operands.size(); ++b)
      if (Id other = instruction.operand(b); module[other].opcode() == Op::OpConstant)
        all.emplace_back(instruction.operand(a), module.value(other)[0]);
  return all;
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

std::set<uint32_t> findSpecIds(const Module &module, Id id) {
  if (module[id].spec->role != binary::Role::Constant)
    return {};
  return findSpecIds(module, {&module[id]});
}

Constants::Constants(std::span<const WordSpan> given, const run::Inputs &inputs)
    : versions(given.begin(), given.end()) {
  for (WordSpan words : versions)
    read(Module(words, {}));
  for (const auto &[name, text] : inputs.specializations)
    if (auto id = ids.find(name); id != ids.end())
      readGiven(name, text, id->second);
    else if (!inputs.mayNotFit)
      throw BadOverride("the module has no specialization constant '" + name + "'");

  Result<model::Contract> parsed = model::Contract::parse(inputs.assumptions);
  if (!parsed)
    throw BadOverride(parsed.error().message);
  contract = std::move(*parsed);
  for (const model::Contract::Clause &clause : contract.clauses)
    for (uint32_t name : clause.names)
      if (std::optional<model::HostInput> own = find(contract.names[name]))
        constants[own->number].comparedWith.merge(contract.integersIn(clause));
  std::erase_if(combinations, [&](const Combination &each) { return !satisfy(each.values); });
  std::optional<Specializations> suitable;
  if (!combinations.empty()) {
    for (auto [id, value] : combinations.front().values)
      take(id, givenValues[id] = value);
    suitable = satisfy({});
  }
  if (!suitable)
    throw BadOverride("no values of the specialization constants were found that satisfy the "
                      "assumptions" +
                      std::string(overridden.empty() ? "" : " and --spec"));
  Specializations changed;
  for (auto [id, value] : *suitable) {
    if (value != valueOf(id))
      changed[id] = value;
    take(id, value);
  }
  if (!changed.empty())
    notes.push_back(formatted("{} was taken, since the defaults break an assumption",
                              plan::describe(inputsOf(changed))));
  if (!constants.empty())
    replaceEmptyArrays();
}

void Constants::read(const Module &module) {
  fixedValues.push_back(chooseWorkgroup(module));
  bool hasAny = false;
  for (const Instruction &instruction : module.globals()) {
    Id result = instruction.result;
    std::optional<uint32_t> id = module.decoration(result, spv::Decoration::SpecId);
    if (!id || module.value(result).size() != 1)
      continue;
    hasAny = true;
    ids[std::to_string(*id)] = *id;
    if (!module.name(result).empty())
      ids.emplace(module.name(result), *id);
    constants.try_emplace(*id, Constant{module.scalar(instruction.type),
                                        module[instruction.type].opcode() == Op::OpTypeBool,
                                        module.value(result)[0], module.name(result)});
  }
  if (!hasAny)
    return;

  std::vector<const Instruction *> shaping, workgroups, matrices;
  for (const Instruction &instruction : module.instructions()) {
    if (instruction.spec->role == binary::Role::Type || instruction.has(Trait::AccessChain) ||
        instruction.opcode() == model::newer::kRawAccessChain ||
        sizesWorkgroup(module, instruction))
      shaping.push_back(&instruction);
    if (sizesWorkgroup(module, instruction))
      workgroups.push_back(&instruction);
    if (instruction.has(Trait::CooperativeMatrixType))
      matrices.insert(matrices.end(),
                      {&module[instruction.operand(2)], &module[instruction.operand(3)]});
    for (auto [value, number] : findComparisons(module, instruction))
      for (uint32_t id : harness::findSpecIds(module, value))
        if (constants.contains(id))
          constants[id].comparedWith.insert(number);
  }
  for (auto [users, flag] : {std::pair(&shaping, &Constant::shapesModule),
                             std::pair(&workgroups, &Constant::sizesWorkgroup),
                             std::pair(&matrices, &Constant::sizesMatrix)})
    for (uint32_t id : findSpecIds(module, *users))
      if (constants.contains(id))
        constants[id].*flag = true;
}

void Constants::readGiven(const std::string &name, const std::string &text, uint32_t id) {
  overridden.insert("--spec " + name);
  const Constant &constant = constants.at(id);
  std::vector<std::string> items = splitList(text);
  if (combinations.size() * items.size() > kMostCombinations)
    throw BadOverride(
        formatted("the lists of --spec make more than {} combinations", kMostCombinations));
  for (const Combination &earlier : std::exchange(combinations, {}))
    for (const std::string &item : items) {
      std::optional<uint64_t> value = constant.scalar.parse(item);
      if (constant.isBoolean && (item == "true" || item == "false"))
        value = item == "true";
      if (!value || (constant.isBoolean && *value > 1))
        throw BadOverride(
            formatted("'{}' is no value for the specialization constant '{}'", item, name));
      Combination &next = combinations.emplace_back(earlier);
      next.values[id] = *value;
      if (items.size() > 1)
        next.listed.specializations[name] = item;
    }
}

void Constants::take(uint32_t id, uint64_t value) {
  takenValues[id] = value;
  for (Specializations &fixed : fixedValues)
    fixed[id] = value;
}

uint64_t Constants::valueOf(uint32_t id) const {
  auto chosen = fixedValues[0].find(id);
  return chosen == fixedValues[0].end() ? constants.at(id).initial : chosen->second;
}

std::optional<model::HostInput> Constants::find(const model::Contract::Name &name) const {
  using Form = model::Contract::Name::Form;
  auto id = ids.find(name.text);
  if (id == ids.end() || (name.form != Form::Plain && name.form != Form::SpecId))
    return std::nullopt;
  const Constant &constant = constants.at(id->second);
  return model::HostInput{model::HostInput::Kind::Constant,
                          constant.isBoolean ? model::kBoolean : constant.scalar, id->second,
                          valueOf(id->second)};
}

std::optional<Specializations> Constants::satisfy(Specializations values) const {
  std::vector<model::Unknown> unknowns;
  std::map<uint32_t, uint32_t> named;
  for (const model::Contract::Name &name : contract.names) {
    model::Unknown &unknown = unknowns.emplace_back();
    std::optional<model::HostInput> own = find(name);
    if (!own)
      continue;
    uint32_t id = named[unknowns.size() - 1] = own->number;
    unknown = {own->type, values.contains(id) ? values[id] : own->bits,
               values.contains(id) || givenValues.contains(id)};
    if (constants.at(id).shapesModule && !unknown.type.isFloat() && !constants.at(id).isBoolean)
      unknown.most = std::min<uint64_t>(constants.at(id).sizesWorkgroup ? 1024 : 1 << 16,
                                        unknown.type.mask() / 2);
  }
  model::Contract own = contract;
  std::erase_if(own.clauses, [&](const model::Contract::Clause &clause) {
    return clause.names.empty() ||
           !std::ranges::all_of(clause.names, [&](uint32_t name) { return named.contains(name); });
  });
  try {
    if (!model::Satisfier(own).solve(unknowns))
      return std::nullopt;
  } catch (const model::Contract::TypeError &cause) {
    throw BadOverride(cause.what());
  }
  for (auto [name, id] : named)
    values[id] = unknowns[name].bits;
  return values;
}

run::Inputs Constants::inputsOf(const Specializations &values) const {
  run::Inputs added;
  for (auto [id, value] : values)
    added.specializations[std::to_string(id)] = constants.at(id).scalar.toText(value);
  return added;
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
