// Known values for memory that Vulkan leaves undefined, so that two runs can be compared.

#include "run/instrument/Rewrites.h"
#include "spirv/cfg/Function.h"

#include <algorithm>

namespace spvrt::instrument {
namespace {

using Storage = spv::StorageClass;

/// The constants. The usual ones are not 0, or a store of 0 that went missing would not show.
class Values {
public:
  Values(const Index &index, EntryBuilder &editor, bool otherwise)
      : index(index), editor(editor), otherwise(otherwise) {}

  /// 0 for a type that has no constants, or whose length is not fixed or is large.
  Id of(Id type) {
    auto [entry, isNew] = made.try_emplace(type, 0);
    return isNew ? entry->second = make(type) : entry->second;
  }

private:
  Id make(Id type) {
    constexpr uint32_t kLongestArray = 1024;
    const Instruction &definition = index[type];
    Op op = definition.opcode();
    if (op == Op::OpTypeBool)
      return editor.declare(otherwise ? Op::OpConstantFalse : Op::OpConstantTrue, type, {});
    if (Scalar scalar = index.scalar(type); scalar.bits && editor.canCompute(scalar)) {
      // Small integers, which mostly stay in range as indices and as bounds of loops.
      uint64_t bits =
          scalar.isFloat() ? scalar.fromNumber(otherwise ? -1.71875 : 0.65625) : !otherwise;
      Words literal{static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
      literal.resize(scalar.bits == 64 ? 2 : 1);
      return editor.declare(Op::OpConstant, type, literal);
    }
    Words parts;
    if (op == Op::OpTypeStruct)
      for (size_t member = 0; member < definition.operands.size(); ++member)
        parts.push_back(of(definition.operand(member)));
    else if (op == Op::OpTypeVector || op == Op::OpTypeMatrix ||
             (op == Op::OpTypeArray && index[definition.operand(1)].opcode() == Op::OpConstant &&
              index.value(definition.operand(1))[0] <= kLongestArray))
      parts.assign(index.length(type), of(index.element(type)));
    if (parts.empty() || std::ranges::count(parts, 0U) > 0)
      return 0;
    return editor.declare(Op::OpConstantComposite, type, parts);
  }

  const Index &index;
  EntryBuilder &editor;
  bool otherwise;
  std::map<Id, Id> made;
};

/// The variables of a function whose first use is not a whole store that dominates all the others.
std::set<Id> findUnwritten(const Index &index, const Instruction &begin) {
  Result<cfg::Function> function = cfg::Function::read(index.module(), begin);
  if (!function || function->blocks.empty())
    return {};
  cfg::Ancestry dominators = cfg::dominators(function->branchGraph());
  std::map<Id, std::vector<cfg::Index>> stores;
  std::set<Id> unwritten;
  for (cfg::Index block = 0; block < function->blocks.size(); ++block)
    for (const Instruction &instruction : function->blocks[block].body)
      for (size_t operand = 0; operand < instruction.operands.size(); ++operand) {
        Id id = instruction.operand(operand);
        if (!instruction.operands[operand].isId() || index[id].opcode() != Op::OpVariable ||
            index.storage(id) != Storage::Function || !dominators.has(block) ||
            (instruction.isExtInst() &&
             binary::isNonSemanticSet(index[instruction.operand(0)].string(0))))
          continue;
        if (instruction.opcode() == Op::OpStore && operand == 0)
          stores[id].push_back(block);
        else if (std::ranges::none_of(stores[id], [&](cfg::Index store) {
                   return dominators.contains(store, block);
                 }))
          unwritten.insert(id);
      }
  return unwritten;
}

/// Puts the known value in the components for which a shuffle names none. False if there are none.
bool defineComponents(const Index &index, EntryBuilder &editor, Values &values,
                      const Instruction &shuffle) {
  editor.cursor = editor.positionOf(shuffle);
  Words &operands = editor.cursor->operands;
  Id known = std::ranges::count(operands, UINT32_MAX) > 0 ? values.of(shuffle.type) : 0;
  if (!known)
    return false;
  operands[0] = editor.compute(Op::OpVectorShuffle, shuffle.type, operands);
  operands[1] = known;
  uint32_t count = index.length(shuffle.type);
  for (uint32_t at = 0; at < count; ++at)
    operands[2 + at] = operands[2 + at] == UINT32_MAX ? count + at : at;
  return true;
}

/// Stores the known value in all that `pointer` leads to. The invocations of a workgroup share the
/// elements of the outermost array, from `first` on in steps of `step`.
void fill(const Index &index, EntryBuilder &editor, Values &values, Id pointer, Id type, Id first,
          uint32_t step) {
  auto part = [&](Id partType, Id at) {
    return editor.compute(Op::OpAccessChain,
                          editor.pointerType(Storage(editor.typeOf(pointer).operands[0]), partType),
                          {pointer, at});
  };
  if (index[type].opcode() == Op::OpTypeStruct) {
    for (uint32_t member = 0; member < index[type].operands.size(); ++member)
      fill(index, editor, values, part(index[type].operand(member), editor.constant(member)),
           index[type].operand(member), first, step);
  } else if (index[type].opcode() == Op::OpTypeArray) {
    editor.forRange(first, index.length(type), step, [&](Id at) {
      fill(index, editor, values, part(index.element(type), at), index.element(type),
           editor.constant(0), 1);
    });
  } else if (Id value = values.of(type)) {
    editor.emit(Op::OpStore, {pointer, value});
  }
}

} // namespace

bool startVariables(const Shader &shader, EntryBuilder &editor, bool otherwise) {
  const Index &index = shader.index;
  Values values(index, editor, otherwise);
  bool hasAny = false;
  auto initialize = [&](Id variable) {
    if (index[variable].opcode() != Op::OpVariable || index[variable].operands.size() > 1)
      return;
    auto position = editor.positionOf(index[variable]);
    if (Id value = values.of(index.contents(variable))) {
      position->operands.push_back(value);
      hasAny = true;
      if (index.storage(variable) == Storage::Private) // It must follow its initializer.
        editor.globals.splice(editor.globals.end(), editor.globals, position);
    }
  };
  // Debug information may name a variable, which then cannot move.
  std::set<Id> named;
  for (const edit::Inst &inst : editor.globals)
    for (uint16_t operand : inst.ids)
      if (inst.spec().name.starts_with("ExtInst"))
        named.insert(inst.operands[operand]);
  for (const auto &[variable, use] : shader.uses)
    if (index.storage(variable) == Storage::Private && !named.contains(variable))
      initialize(variable);
  for (const auto &[function, body] : shader.functions) {
    for (Id variable : findUnwritten(index, body.front()))
      initialize(variable);
    for (const Instruction &instruction : body) {
      edit::Inst &inst = *editor.positionOf(instruction);
      for (uint16_t operand : inst.ids)
        if (Id &id = inst.operands[operand];
            editor.definition(id).opcode == Op::OpUndef && values.of(index[id].type)) {
          id = values.of(index[id].type);
          hasAny = true;
        }
      if (instruction.opcode() == Op::OpVectorShuffle)
        hasAny |= defineComponents(index, editor, values, instruction);
    }
  }
  return hasAny;
}

bool startSharedMemory(const Shader &shader, EntryBuilder &editor, bool otherwise,
                       uint32_t groupSize) {
  const Index &index = shader.index;
  Values values(index, editor, otherwise);
  Id self = 0;
  for (const auto &[variable, use] : shader.uses) {
    bool isShared = index.storage(variable) == Storage::Workgroup ||
                    (index.storage(variable) == Storage::TaskPayloadWorkgroupEXT &&
                     shader.model == Model::TaskEXT);
    if (index[variable].opcode() != Op::OpVariable || !isShared ||
        index[variable].operands.size() > 1)
      continue;
    self = self ? self : editor.builtin(spv::BuiltIn::LocalInvocationIndex);
    fill(index, editor, values, variable, index.contents(variable), self, groupSize);
  }
  if (self)
    editor.barrier();
  return self != 0;
}

} // namespace spvrt::instrument
