#include "spirv/edit/Extract.h"

#include <algorithm>
#include <unordered_set>

namespace spvrt::edit {
namespace {

using binary::Instruction;
using binary::Role;
using binary::Trait;
using spv::Op;

constexpr uint32_t kCommon = 0;

/// Whether it only says something of its first operand.
bool describesTarget(const Instruction &instruction) {
  constexpr std::array kOthers{Op::OpName, Op::OpMemberName, Op::OpExecutionMode,
                               Op::OpExecutionModeId, Op::OpTypeForwardPointer};
  return std::ranges::count(kOthers, instruction.opcode()) != 0 ||
         (instruction.spec->role == Role::Annotation && !instruction.result &&
          !instruction.has(Trait::GroupsDecorations));
}

/// Whether a global declaration has no effect unless something refers to it.
bool isOptional(const Instruction &instruction) {
  return instruction.result &&
         (instruction.has(Trait::Variable) || instruction.spec->role == Role::Type ||
          (instruction.spec->role == Role::Constant &&
           !instruction.spec->name.starts_with("SpecConstant")));
}

} // namespace

Extractor::Extractor(WordSpan words) {
  Result<binary::Module> parsed = binary::Module::parse(words);
  if (!parsed)
    return;
  for (const Instruction &instruction : module.emplace(std::move(*parsed)).instructions())
    if (instruction.opcode() == Op::OpEntryPoint)
      entries.push_back(&instruction);
  if (entries.size() < 2)
    return;
  divide();
  if (std::ranges::any_of(reachableFrom({kCommon}),
                          [&](uint32_t unit) { return units[unit].isFunctionOrVariable; }))
    units.clear();
}

void Extractor::divide() {
  std::span<const Instruction> all = module->instructions();
  std::vector<uint32_t> unitOf(all.size(), kCommon);
  auto unitOfId = [&](binary::Id id) { return unitOf[module->definition(id) - all.data()]; };
  units.resize(1 + entries.size());
  for (size_t entry = 0; entry < entries.size(); ++entry)
    unitOf[entries[entry] - all.data()] = 1 + entry;

  bool isInFunction = false;
  for (size_t index = 0; index < all.size(); ++index) {
    Op op = all[index].opcode();
    bool startsUnit = !isInFunction && (op == Op::OpFunction || isOptional(all[index]));
    if (startsUnit)
      units.push_back(
          {.isFunctionOrVariable = op == Op::OpFunction || all[index].has(Trait::Variable)});
    if (startsUnit || isInFunction)
      unitOf[index] = units.size() - 1;
    isInFunction = op == Op::OpFunction || (isInFunction && op != Op::OpFunctionEnd);
    for (size_t next = index; op == Op::OpFunction && next != 0; --next) {
      if (all[next - 1].opcode() != Op::OpLine && all[next - 1].opcode() != Op::OpNoLine)
        break;
      unitOf[next - 1] = unitOf[index];
    }
  }

  for (uint32_t index = 0; index < all.size(); ++index) {
    const Instruction &instruction = all[index];
    uint32_t own = describesTarget(instruction) ? unitOfId(instruction.operand(0)) : unitOf[index];
    // A constant that is decorated WorkgroupSize applies to every entry point.
    if (instruction.opcode() == Op::OpDecorate &&
        spv::Decoration(instruction.operand(1)) == spv::Decoration::BuiltIn &&
        module->definition(instruction.operand(0))->spec->role == Role::Constant)
      units[kCommon].needs.push_back(own);
    units[own].instructions.push_back(index);
    auto need = [&](binary::Id id) {
      if (uint32_t other = unitOfId(id); other != own)
        units[own].needs.push_back(other);
    };
    if (instruction.type)
      need(instruction.type);
    for (const binary::Operand &operand : instruction.operands)
      if (operand.isId())
        need(instruction.words[operand.offset]);
  }
}

std::vector<uint32_t> Extractor::reachableFrom(std::vector<uint32_t> pending) const {
  std::unordered_set<uint32_t> seen(pending.begin(), pending.end());
  for (size_t next = 0; next < pending.size(); ++next)
    for (uint32_t unit : units[pending[next]].needs)
      if (seen.insert(unit).second)
        pending.push_back(unit);
  return pending;
}

std::optional<size_t> Extractor::find(std::string_view name, spv::ExecutionModel model) const {
  for (size_t entry = 0; entry < entries.size(); ++entry)
    if (spv::ExecutionModel(entries[entry]->operand(0)) == model &&
        entries[entry]->string(2) == name)
      return entry;
  return std::nullopt;
}

Extracted Extractor::extract(size_t entry) const {
  WordSpan whole = module->allWords();
  if (units.empty())
    return {.words = {whole.begin(), whole.end()}, .entry = entry, .wholeBound = module->bound()};
  Extracted part{.words = {whole.begin(), whole.begin() + binary::kHeaderSize},
                 .wholeBound = module->bound()};
  for (uint32_t unit : reachableFrom({kCommon, static_cast<uint32_t>(1 + entry)}))
    for (uint32_t index : units[unit].instructions)
      part.origins.push_back(index + 1);
  std::ranges::sort(part.origins);
  for (uint32_t number : part.origins) {
    WordSpan words = module->instructions()[number - 1].words;
    part.words.insert(part.words.end(), words.begin(), words.end());
  }
  return part;
}

} // namespace spvrt::edit
