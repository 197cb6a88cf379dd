#include "check/reduce/Tidy.h"

#include "spirv/edit/Editor.h"

#include <algorithm>

namespace spvrt::reduce {
namespace {

using edit::Editor;
using edit::Id;
using edit::Inst;
using spv::Op;

/// Whether an instruction is there only for the ids that it names.
bool isAttached(const Inst &inst) {
  return (inst.spec().role == binary::Role::Annotation && inst.result == 0) ||
         inst.opcode == Op::OpName || inst.opcode == Op::OpMemberName ||
         inst.opcode == Op::OpTypeForwardPointer;
}

class DeadCodeEliminator {
public:
  DeadCodeEliminator(Editor &editor, bool shortensInterface)
      : editor(editor), shortensInterface(shortensInterface) {}

  void run() {
    Id function = 0;
    for (const Inst &inst : editor.code) {
      function = inst.opcode == Op::OpFunction ? inst.result : function;
      if (Id variable = privateTargetOf(inst))
        stores.emplace(variable, std::pair(function, &inst));
      else if (staysWithFunction(inst))
        members.emplace(function, &inst);
    }
    for (const Inst &inst : editor.globals)
      if (inst.opcode == Op::OpEntryPoint && shortensInterface) {
        live.insert(&inst);
        keep(editor.definition(inst.operands[1]));
      } else if ((inst.result == 0 && !isAttached(inst)) || setsWorkgroupSize(inst)) {
        keep(inst);
      }
    do {
      follow();
      for (const auto &[variable, store] : stores)
        if (isLive(variable) && isLive(store.first))
          keep(*store.second);
    } while (!pending.empty());
    for (Inst &inst : editor.globals)
      if (inst.opcode == Op::OpEntryPoint)
        dropDeadOperands(inst);

    for (std::list<Inst> *section : {&editor.globals, &editor.code})
      for (const Inst &inst : *section)
        if (isAttached(inst) &&
            std::ranges::all_of(inst.ids, [&](uint16_t at) { return isLive(inst.operands[at]); }))
          live.insert(&inst);
    for (std::list<Inst> *section : {&editor.globals, &editor.code})
      section->remove_if([&](const Inst &inst) { return !live.contains(&inst); });
  }

private:
  /// For a store that only its own invocation can see, the variable. Else 0.
  Id privateTargetOf(const Inst &inst) const {
    if (inst.opcode != Op::OpStore)
      return 0;
    const Inst *target = &editor.definition(inst.operands[0]);
    // In a block that is never reached, a chain may lead back to itself.
    for (int depth = 0; target->has(binary::Trait::PlainAccessChain) && depth < 64; ++depth)
      target = &editor.definition(target->operands[0]);
    bool isPrivate = target->opcode == Op::OpVariable &&
                     (target->operands[0] == edit::word(spv::StorageClass::Function) ||
                      target->operands[0] == edit::word(spv::StorageClass::Private));
    return isPrivate ? target->result : 0;
  }

  /// A constant that is not specialized says no more than the execution mode.
  bool setsWorkgroupSize(const Inst &inst) const {
    return inst.opcode == Op::OpSpecConstantComposite &&
           editor.decoration(inst.result, spv::Decoration::BuiltIn);
  }

  /// All operands of an entry point after its name are ids.
  void dropDeadOperands(Inst &entryPoint) const {
    if (entryPoint.ids.size() == 1)
      return;
    Words &operands = entryPoint.operands;
    auto dead = std::ranges::remove_if(operands.begin() + entryPoint.ids[1], operands.end(),
                                       [&](Id id) { return !isLive(id); });
    entryPoint.ids.resize(entryPoint.ids.size() - dead.size());
    operands.erase(dead.begin(), dead.end());
  }

  static bool staysWithFunction(const Inst &inst) {
    return inst.result == 0 || inst.opcode == Op::OpLabel || inst.opcode == Op::OpFunctionCall ||
           inst.opcode == Op::OpFunctionParameter || inst.has(binary::Trait::Atomic);
  }

  bool isLive(Id id) const { return live.contains(&editor.definition(id)); }

  void keep(const Inst &inst) {
    if (live.insert(&inst).second)
      pending.push_back(&inst);
  }

  void follow() {
    while (!pending.empty()) {
      const Inst &inst = *pending.back();
      pending.pop_back();
      if (inst.type != 0)
        keep(editor.definition(inst.type));
      for (uint16_t at : inst.ids)
        keep(editor.definition(inst.operands[at]));
      for (auto [member, end] = members.equal_range(inst.result); member != end; ++member)
        keep(*member->second);
    }
  }

  Editor &editor;
  bool shortensInterface;
  /// By function, and by variable with their function.
  std::multimap<Id, const Inst *> members;
  std::multimap<Id, std::pair<Id, const Inst *>> stores;
  std::set<const Inst *> live;
  std::vector<const Inst *> pending;
};

void defineUndefined(Editor &editor) {
  for (auto each = editor.code.begin(); each != editor.code.end();)
    if (auto inst = each++; inst->opcode == Op::OpUndef)
      editor.globals.splice(editor.globals.end(), editor.code, inst);
  for (Inst &inst : editor.globals)
    if (inst.opcode == Op::OpUndef)
      inst.opcode = Op::OpConstantNull;
}

/// Returns the new bound.
Id renumber(Editor &editor) {
  std::unordered_map<Id, Id> numbers{{0, 0}};
  auto change = [&](Id &id) { id = numbers.try_emplace(id, numbers.size()).first->second; };
  for (std::list<Inst> *section : {&editor.globals, &editor.code})
    for (Inst &inst : *section) {
      change(inst.type);
      change(inst.result);
      for (uint16_t at : inst.ids)
        change(inst.operands[at]);
    }
  return numbers.size();
}

} // namespace

Traced::Traced(Words given) : words(std::move(given)) {
  Result<binary::Module> module = binary::Module::parse(words);
  bool isInFunction = false;
  for (size_t index = 0; module && index < module->instructions().size(); ++index) {
    isInFunction |= module->instructions()[index].opcode() == Op::OpFunction;
    origins.push_back(isInFunction ? index + 1 : 0);
  }
}

Traced Traced::after(const Editor &editor) const {
  std::vector<uint32_t> kept(editor.globals.size());
  for (const Inst &inst : editor.code)
    kept.push_back(originOf(inst.origin));
  return {editor.words(), std::move(kept)};
}

size_t Traced::codeSize() const { return origins.size() - std::ranges::count(origins, 0); }

Traced tidy(const Traced &given, Tidying how) {
  Result<binary::Module> module = binary::Module::parse(given.words);
  if (!module || (!how.definesUndefined && !how.removesDead))
    return given;
  Editor editor(*module);
  if (how.definesUndefined)
    defineUndefined(editor);
  if (how.removesNames)
    editor.globals.remove_if([](const Inst &inst) {
      return inst.opcode == Op::OpName || inst.opcode == Op::OpMemberName;
    });
  if (how.removesDead)
    DeadCodeEliminator(editor, how.removesUnusedInterface).run();
  Id bound = renumber(editor);
  Traced result = given.after(editor);
  result.words[3] = bound; // The header's
  return result;
}

size_t countInstructions(WordSpan words) {
  Result<binary::Module> module = binary::Module::parse(words);
  return module ? module->instructions().size() : 0;
}

std::vector<Words> withSmallerWorkgroups(WordSpan words) {
  std::vector<Words> smaller;
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module)
    return smaller;
  for (const binary::Instruction &mode : module->instructions()) {
    if (mode.opcode() != Op::OpExecutionMode ||
        mode.operand(1) != edit::word(spv::ExecutionMode::LocalSize))
      continue;
    for (const uint32_t &size : mode.words.last(3))
      for (uint32_t fewer : {1U, size / 2})
        if (size > 1)
          smaller.emplace_back(words.begin(), words.end())[&size - words.data()] = fewer;
  }
  return smaller;
}

} // namespace spvrt::reduce
