#include "check/reduce/Edits.h"

#include "check/reduce/Flow.h"
#include "model/view/Module.h"

#include <algorithm>

namespace spvrt::reduce {
namespace {

using edit::Editor;
using edit::Id;
using model::Instruction;
using spv::Op;
using Kind = Edit::Kind;

/// Says which edits an instruction has.
class Finder {
public:
  explicit Finder(const model::Module &module) : module(module) {
    for (const Instruction &each : module.instructions().subspan(module.globals().size()))
      for (size_t at = 0; at < each.operands.size(); ++at) {
        if (!each.operands[at].isId() || each.opcode() == Op::OpLoad || module.isRemark(each) ||
            !isLocal(each.operand(at)))
          continue;
        auto [only, isFirst] = onlyStored.try_emplace(each.operand(at));
        only->second = isFirst && each.opcode() == Op::OpStore && at == 0 ? each.operand(1) : 0;
      }
  }

  /// They have no origin.
  std::vector<Edit> editsOf(const Instruction &instruction) const {
    std::vector<Edit> edits;
    Op op = instruction.opcode();
    if (op == Op::OpLoopMerge)
      return {{Kind::RunOnce}};
    for (uint32_t choice = 0; choice < choicesOf(instruction).size(); ++choice)
      edits.push_back({Kind::Branch, choice});
    if (instruction.spec->role == binary::Role::Terminator || op == Op::OpSelectionMerge ||
        op == Op::OpLabel || op == Op::OpFunction || op == Op::OpFunctionParameter ||
        op == Op::OpFunctionEnd)
      return edits;
    if (instruction.type == 0 || module[instruction.type].opcode() == Op::OpTypeVoid)
      return {{Kind::Remove}};
    if (!hasZero(instruction.type))
      return edits;
    if (forwarded(instruction) != 0)
      edits.push_back({Kind::Forward});
    edits.push_back({Kind::Zero});
    for (uint32_t at = 0; at < instruction.operands.size() && op != Op::OpPhi; ++at)
      if (instruction.operands[at].isId() &&
          module[instruction.operand(at)].opcode() != Op::OpFunction &&
          module[instruction.operand(at)].type == instruction.type)
        edits.push_back({Kind::Operand, at});
    if (const Instruction &type = module[instruction.type];
        type.opcode() == Op::OpTypeBool || (isNumber(type) && type.operand(0) == 32))
      edits.push_back({Kind::One});
    return edits;
  }

  /// The labels among which a branch or a switch chooses.
  static std::vector<Id> choicesOf(const Instruction &branch) {
    std::vector<Id> labels;
    if (branch.opcode() == Op::OpBranchConditional || branch.opcode() == Op::OpSwitch)
      for (size_t at = 1; at < branch.operands.size(); ++at)
        if (branch.operands[at].isId())
          labels.push_back(branch.operand(at));
    return labels;
  }

  /// 0 unless it loads a variable to which only one instruction stores.
  Id forwarded(const Instruction &load) const {
    auto found = load.opcode() == Op::OpLoad ? onlyStored.find(load.operand(0)) : onlyStored.end();
    return found == onlyStored.end() ? 0 : found->second;
  }

private:
  static bool isNumber(const Instruction &type) {
    return type.opcode() == Op::OpTypeInt || type.opcode() == Op::OpTypeFloat;
  }

  bool isLocal(Id id) const {
    return module[id].opcode() == Op::OpVariable &&
           module.storage(id) == spv::StorageClass::Function;
  }

  bool hasZero(Id type) const {
    return !module.isPointer(type) && !module[type].has(binary::Trait::DescriptorType);
  }

  const model::Module &module;
  /// By variable. 0 if it is written or used in any other way.
  std::map<Id, Id> onlyStored;
};

class Applier {
public:
  explicit Applier(const model::Module &module)
      : module(module), finder(module), editor(module.module()) {}

  void apply(const Instruction &instruction, const Edit &edit) {
    if (std::ranges::none_of(finder.editsOf(instruction),
                             [&](const Edit &each) { return each.isLike(edit); }))
      return;
    auto inst = editor.positionOf(instruction);
    switch (edit.kind) {
    case Kind::Branch:
      if (std::prev(inst)->opcode == Op::OpSelectionMerge)
        editor.code.erase(std::prev(inst));
      *inst = {Op::OpBranch, 0,           0, {Finder::choicesOf(instruction)[edit.choice]},
               {0},          inst->origin};
      return;
    case Kind::RunOnce:
      rewrites.loopsToEnd.insert(instruction.operand(0));
      return;
    case Kind::Remove:
      if (instruction.opcode() == Op::OpStore)
        initialize(module.rootOf(instruction.operand(0)));
      break;
    case Kind::Forward:
      rewrites.values[inst->result] = finder.forwarded(instruction);
      break;
    case Kind::Zero:
    case Kind::One:
      rewrites.values[inst->result] = constant(inst->type, edit.kind == Kind::One);
      break;
    case Kind::Operand:
      rewrites.values[inst->result] = instruction.operand(edit.choice);
      break;
    }
    editor.code.erase(inst);
  }

  Traced finish(const Traced &given) {
    rewriteCode(editor, std::move(rewrites));
    return given.after(editor);
  }

private:
  /// The module's own, if it has this constant.
  Id constant(Id type, bool isOne) {
    constexpr uint32_t kFloatOne = 0x3F800000;
    Op op = module[type].opcode();
    if (op == Op::OpTypeBool)
      return editor.declare(isOne ? Op::OpConstantTrue : Op::OpConstantFalse, type, {});
    if ((op != Op::OpTypeInt && op != Op::OpTypeFloat) || module[type].operand(0) != 32)
      return editor.declare(Op::OpConstantNull, type, {});
    uint32_t one = op == Op::OpTypeFloat ? kFloatOne : 1;
    return editor.declare(Op::OpConstant, type, {isOne ? one : 0});
  }

  void initialize(Id variable) {
    if (module[variable].opcode() != Op::OpVariable)
      return;
    auto inst = editor.positionOf(module[variable]);
    bool isGlobal = module.storage(variable) == spv::StorageClass::Private;
    if (inst->operands.size() > 1 ||
        (!isGlobal && module.storage(variable) != spv::StorageClass::Function))
      return;
    inst->operands.push_back(constant(module.contents(variable), false));
    if (isGlobal) // It must follow its initializer.
      editor.globals.splice(editor.globals.end(), editor.globals, inst);
  }

  const model::Module &module;
  Finder finder;
  Editor editor;
  Rewrites rewrites;
};

} // namespace

std::vector<Edit> findEdits(const Traced &traced) {
  model::Module module(traced.words);
  Finder finder(module);
  std::vector<Edit> edits;
  for (size_t index = 0; index < traced.origins.size(); ++index)
    if (traced.origins[index] != 0)
      for (const Edit &edit : finder.editsOf(module.instructions()[index]))
        edits.push_back({edit.kind, edit.choice, traced.origins[index]});
  std::ranges::sort(edits);
  return edits;
}

Traced applyEdits(const Traced &traced, std::span<const Edit> edits) {
  std::map<uint32_t, Edit> byOrigin;
  for (const Edit &edit : edits)
    byOrigin.emplace(edit.origin, edit);
  model::Module module(traced.words);
  Applier applier(module);
  for (size_t index = 0; index < traced.origins.size(); ++index)
    if (auto found = byOrigin.find(traced.origins[index]); found != byOrigin.end())
      applier.apply(module.instructions()[index], found->second);
  return applier.finish(traced);
}

void offerInParts(size_t begin, size_t end, const std::function<bool(size_t, size_t)> &offer) {
  constexpr size_t kParts = 4;
  size_t count = end - begin;
  if (count == 0 || offer(begin, end) || count == 1)
    return;
  for (size_t part = kParts; part != 0; --part)
    offerInParts(begin + count * (part - 1) / kParts, begin + count * part / kParts, offer);
}

void offerByKind(std::span<const Edit> edits, const std::function<bool(size_t, size_t)> &offer) {
  for (size_t begin = 0, end = 0; begin < edits.size(); begin = end) {
    while (end < edits.size() && edits[end].isLike(edits[begin]))
      ++end;
    offerInParts(begin, end, offer);
  }
}

} // namespace spvrt::reduce
