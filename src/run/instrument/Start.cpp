// Known values for memory that Vulkan leaves undefined, so that two runs can be compared.

#include "run/instrument/Rewrites.h"
#include "spirv/cfg/Function.h"

#include <algorithm>

namespace spvrt::instrument {
namespace {

using Storage = spv::StorageClass;

using plan::Start;

/// The usual value is not 0, or a store of 0 that went missing would not show. As an integer it is
/// small, and so mostly stays in range as an index or as the bound of a loop.
uint64_t startValue(Scalar scalar, Start start) {
  if (start == Start::High)
    return scalar.isFloat() ? scalar.fromNumber(scalar.bits == 16 ? 6e4 : 1e30)
                            : scalar.mask() >> 1;
  if (start == Start::Lowest)
    return scalar.isFloat() ? scalar.fromNumber(scalar.bits == 16 ? -6e4 : -1e30)
                            : ~(scalar.mask() >> 1) & scalar.mask();
  if (scalar.isFloat())
    return scalar.fromNumber(start == Start::Low ? -1.71875 : 0.65625);
  return start == Start::Usual;
}

/// The constants of one start.
class Values {
public:
  Values(const Module &module, EntryBuilder &editor, Start start)
      : module(module), editor(editor), start(start) {}

  /// 0 for a type that has no constants, or whose length is not fixed or is large.
  Id of(Id type) {
    auto [entry, isNew] = made.try_emplace(type, 0);
    return isNew ? entry->second = make(type) : entry->second;
  }

private:
  Id make(Id type) {
    constexpr uint32_t kLongestArray = 1024;
    const Instruction &definition = module[type];
    Op op = definition.opcode();
    if (op == Op::OpTypeBool)
      return editor.declare(start == Start::Low ? Op::OpConstantFalse : Op::OpConstantTrue, type,
                            {});
    if (Scalar scalar = module.scalar(type); scalar.bits && editor.canCompute(scalar)) {
      uint64_t bits = startValue(scalar, start);
      // A narrow signed literal is sign-extended to its word.
      bits = scalar.kind == Scalar::Kind::Signed ? scalar.toSigned(bits) : bits;
      Words literal{static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
      literal.resize(scalar.bits == 64 ? 2 : 1);
      return editor.declare(Op::OpConstant, type, literal);
    }
    Words parts;
    if (op == Op::OpTypeStruct)
      for (size_t member = 0; member < definition.operands.size(); ++member)
        parts.push_back(of(definition.operand(member)));
    else if (op == Op::OpTypeVector || op == Op::OpTypeMatrix ||
             (op == Op::OpTypeArray && module[definition.operand(1)].opcode() == Op::OpConstant &&
              module.value(definition.operand(1))[0] <= kLongestArray))
      parts.assign(module.length(type), of(module.element(type)));
    if (parts.empty() || std::ranges::count(parts, 0U) > 0)
      return 0;
    return editor.declare(Op::OpConstantComposite, type, parts);
  }

  const Module &module;
  EntryBuilder &editor;
  Start start;
  std::map<Id, Id> made;
};

/// The variables of a function whose first use is not a whole store that dominates all the others.
std::set<Id> findUnwritten(const Module &module, const Instruction &begin) {
  Result<cfg::Function> function = cfg::Function::read(module.module(), begin);
  if (!function || function->blocks.empty())
    return {};
  cfg::Ancestry dominators = cfg::dominators(function->branchGraph());
  std::map<Id, std::vector<cfg::Index>> stores;
  std::set<Id> unwritten;
  for (cfg::Index block = 0; block < function->blocks.size(); ++block)
    for (const Instruction &instruction : function->blocks[block].body)
      for (size_t operand = 0; operand < instruction.operands.size(); ++operand) {
        Id id = instruction.operand(operand);
        if (!instruction.operands[operand].isId() || module[id].opcode() != Op::OpVariable ||
            module.storage(id) != Storage::Function || !dominators.has(block) ||
            module.isRemark(instruction))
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
bool defineComponents(const Module &module, EntryBuilder &editor, Values &values,
                      const Instruction &shuffle) {
  editor.cursor = editor.positionOf(shuffle);
  Words &operands = editor.cursor->operands;
  Id known = std::ranges::count(operands, UINT32_MAX) > 0 ? values.of(shuffle.type) : 0;
  if (!known)
    return false;
  operands[0] = editor.compute(Op::OpVectorShuffle, shuffle.type, operands);
  operands[1] = known;
  uint32_t count = module.length(shuffle.type);
  for (uint32_t at = 0; at < count; ++at)
    operands[2 + at] = operands[2 + at] == UINT32_MAX ? count + at : at;
  return true;
}

/// Adds code that gives a scalar, a vector or a matrix its start value. 0 if it has no constants.
using MakeValue = std::function<Id(Id type)>;

/// Chooses among the values of all starts, by the word `start`.
Id chooseValue(const Module &module, EntryBuilder &editor, Id type, Id start) {
  if (module[type].opcode() == Op::OpTypeVector || module[type].opcode() == Op::OpTypeMatrix) {
    Id part = chooseValue(module, editor, module.element(type), start);
    return part ? editor.compute(Op::OpCompositeConstruct, type, Words(module.length(type), part))
                : 0;
  }
  Id value = Values(module, editor, Start::Usual).of(type);
  for (Start other : {Start::Low, Start::High, Start::Lowest})
    if (value)
      value = editor.compute(Op::OpSelect, type,
                             {editor.test(Op::OpIEqual, start, editor.constant(word(other))),
                              Values(module, editor, other).of(type), value});
  return value;
}

/// Stores the known value in all that `pointer` leads to. The invocations of a workgroup share the
/// elements of the outermost array, from `first` on in steps of `step`.
void fill(const Module &module, EntryBuilder &editor, const MakeValue &valueOf, Id pointer, Id type,
          Id first, uint32_t step) {
  auto part = [&](Id partType, Id at) {
    return editor.compute(Op::OpAccessChain,
                          editor.pointerType(Storage(editor.typeOf(pointer).operands[0]), partType),
                          {pointer, at});
  };
  if (module[type].opcode() == Op::OpTypeStruct) {
    for (uint32_t member = 0; member < module[type].operands.size(); ++member)
      fill(module, editor, valueOf, part(module[type].operand(member), editor.constant(member)),
           module[type].operand(member), first, step);
  } else if (module[type].opcode() == Op::OpTypeArray) {
    editor.forRange(first, module.length(type), step, [&](Id at) {
      fill(module, editor, valueOf, part(module.element(type), at), module.element(type),
           editor.constant(0), 1);
    });
  } else if (Id value = valueOf(type)) {
    editor.emit(Op::OpStore, {pointer, value});
  }
}

} // namespace

bool startVariables(const AnalyzedShader &shader, EntryBuilder &editor, Start start) {
  const Module &module = shader.module;
  Values values(module, editor, start);
  bool hasAny = false;
  auto initialize = [&](Id variable) {
    if (module[variable].opcode() != Op::OpVariable || module[variable].operands.size() > 1)
      return;
    auto position = editor.positionOf(module[variable]);
    if (Id value = values.of(module.contents(variable))) {
      position->operands.push_back(value);
      hasAny = true;
      if (module.storage(variable) == Storage::Private) // It must follow its initializer.
        editor.globals.splice(editor.globals.end(), editor.globals, position);
    }
  };
  // Debug information may name a variable, which then cannot move.
  std::set<Id> named;
  for (const edit::Inst &inst : editor.globals)
    for (uint16_t operand : inst.ids)
      if (inst.isExtInst())
        named.insert(inst.operands[operand]);
  for (const auto &[variable, use] : shader.uses)
    if (module.storage(variable) == Storage::Private && !named.contains(variable))
      initialize(variable);
  for (const auto &[function, body] : shader.functions) {
    for (Id variable : findUnwritten(module, body.front()))
      initialize(variable);
    for (const Instruction &instruction : body) {
      edit::Inst &inst = *editor.positionOf(instruction);
      for (uint16_t operand : inst.ids)
        if (Id &id = inst.operands[operand];
            editor.definition(id).opcode == Op::OpUndef && values.of(module[id].type)) {
          id = values.of(module[id].type);
          hasAny = true;
        }
      if (instruction.opcode() == Op::OpVectorShuffle)
        hasAny |= defineComponents(module, editor, values, instruction);
    }
  }
  return hasAny;
}

bool startSharedMemory(const AnalyzedShader &shader, EntryBuilder &editor, Start start,
                       Report *report, uint32_t groupSize) {
  const Module &module = shader.module;
  Values values(module, editor, start);
  MakeValue valueOf = [&](Id type) {
    return report ? chooseValue(module, editor, type, report->read(slot::kStart)) : values.of(type);
  };
  Id self = 0;
  for (const auto &[variable, use] : shader.uses) {
    bool isShared = module.storage(variable) == Storage::Workgroup ||
                    (module.storage(variable) == Storage::TaskPayloadWorkgroupEXT &&
                     shader.model == Model::TaskEXT);
    if (module[variable].opcode() != Op::OpVariable || !isShared ||
        module[variable].operands.size() > 1)
      continue;
    self = self ? self : editor.builtin(spv::BuiltIn::LocalInvocationIndex);
    fill(module, editor, valueOf, variable, module.contents(variable), self, groupSize);
  }
  if (self)
    editor.barrier();
  return self != 0;
}

} // namespace spvrt::instrument
