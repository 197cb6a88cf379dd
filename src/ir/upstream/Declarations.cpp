// What a module declares and does not need.

#include "ir/dialect/ExtensionOps.h"
#include "ir/upstream/Rewrites.h"

#include <algorithm>

namespace spvrt::upstream {
namespace {

using edit::Editor;
using edit::Id;
using edit::Inst;
using spv::Decoration;
using enum spv::Op;

/// What a shader prints is an effect, although its set is called non-semantic.
bool describesSource(const Inst &import) {
  const binary::InstructionSet *set = binary::findExtendedSet(import.string(0));
  if (set && set->name == "NonSemantic.DebugPrintf")
    return false;
  return binary::isNonSemanticSet(import.string(0)) || (set && dialect::isDebugInfoSet(*set));
}

bool isReflection(const Inst &inst) {
  if (inst.opcode == OpExtension)
    return llvm::is_contained({"SPV_GOOGLE_decorate_string", "SPV_GOOGLE_hlsl_functionality1",
                               "SPV_GOOGLE_user_type", "SPV_KHR_non_semantic_info",
                               "SPV_KHR_relaxed_extended_instruction"},
                              inst.string(0));
  size_t place = inst.has(binary::Trait::DecoratesMember) ? 2 : 1;
  return inst.spec().role == binary::Role::Annotation && inst.operands.size() > place &&
         !inst.has(binary::Trait::GroupsDecorations) &&
         llvm::is_contained(
             {Decoration::UserSemantic, Decoration::UserTypeGOOGLE, Decoration::CounterBuffer},
             Decoration(inst.operands[place]));
}

bool isSymbol(const Inst &inst) {
  return inst.opcode == OpFunction || inst.has(binary::Trait::Specializable) ||
         inst.spec().name == "GraphARM" ||
         (inst.opcode == OpVariable &&
          spv::StorageClass(inst.operands[0]) != spv::StorageClass::Function);
}

bool isDeclaration(const Inst &inst) {
  binary::Role role = inst.spec().role;
  return inst.result != 0 && (role == binary::Role::Type || role == binary::Role::Constant ||
                              inst.has(binary::Trait::Variable) || inst.opcode == OpUndef ||
                              inst.opcode == OpExtInstImport);
}

llvm::SmallVector<Id> idsOf(const Inst &inst) {
  llvm::SmallVector<Id> ids;
  if (inst.type != 0)
    ids.push_back(inst.type);
  for (uint16_t index : inst.ids)
    ids.push_back(inst.operands[index]);
  return ids;
}

class Sorter {
public:
  explicit Sorter(Editor &module) : module(module) {
    for (auto it = module.globals.begin(); it != module.globals.end(); ++it)
      if (isDeclaration(*it))
        unvisited[it->result] = it;
  }

  void run() {
    for (const Inst &inst : module.code)
      need(idsOf(inst));
    std::vector<Inst *> entries;
    std::vector<Id> roots;
    for (Inst &inst : module.globals) {
      bool isAttached = inst.opcode == OpName || inst.opcode == OpTypeForwardPointer ||
                        inst.spec().role == binary::Role::Annotation;
      if (inst.opcode == OpEntryPoint)
        entries.push_back(&inst);
      else if (isDeclaration(inst) ? isSeenFromOutside(inst) : !isAttached)
        llvm::append_range(roots,
                           isDeclaration(inst) ? llvm::SmallVector<Id>{inst.result} : idsOf(inst));
      else if (inst.spec().role == binary::Role::Annotation)
        llvm::append_range(roots, llvm::drop_begin(idsOf(inst)));
    }
    need(roots);
    for (Inst *entry : entries) {
      auto interface = entry->operands.begin() +
                       (entry->ids.size() > 1 ? entry->ids[1] : entry->operands.size());
      entry->operands.erase(std::remove_if(interface, entry->operands.end(),
                                           [&](Id id) { return unvisited.contains(id); }),
                            entry->operands.end());
    }

    std::set<Id> unused;
    for (const auto &[id, position] : unvisited)
      unused.insert(id);
    module.eraseResults(unused, module.globals);
    module.globals.remove_if([&](const Inst &inst) {
      return inst.opcode == OpTypeForwardPointer &&
             !(hasCycle && !unused.contains(inst.operands[0]));
    });
    if (!hasCycle)
      for (auto position : llvm::reverse(order))
        module.globals.splice(module.globals.begin(), module.globals, position);
  }

private:
  bool isSeenFromOutside(const Inst &inst) const {
    return module.decoration(inst.result, Decoration::BuiltIn) ||
           module.decoration(inst.result, Decoration::LinkageAttributes) ||
           (inst.opcode == OpVariable &&
            llvm::is_contained({spv::StorageClass::Input, spv::StorageClass::Output},
                               spv::StorageClass(inst.operands[0])));
  }

  /// Lists declarations after those that they name.
  void need(llvm::ArrayRef<Id> ids) {
    struct Step {
      Id id;
      std::optional<Editor::Position> finished;
    };
    std::vector<Step> stack;
    for (Id id : llvm::reverse(ids))
      stack.push_back({id});
    while (!stack.empty()) {
      auto [id, finished] = stack.back();
      stack.pop_back();
      if (finished) {
        open.erase(id);
        order.push_back(*finished);
      } else if (auto found = unvisited.extract(id)) {
        open.insert(id);
        stack.push_back({id, found.mapped()});
        for (llvm::SmallVector<Id> parts = idsOf(*found.mapped()); Id part : llvm::reverse(parts))
          stack.push_back({part});
      } else {
        hasCycle |= open.contains(id);
      }
    }
  }

  Editor &module;
  std::unordered_map<Id, Editor::Position> unvisited;
  std::set<Id> open;
  std::vector<Editor::Position> order;
  bool hasCycle = false;
};

} // namespace

void dropDebugInformation(Editor &module) {
  std::set<Id> dropped, formats;
  for (std::list<Inst> *section : {&module.globals, &module.code})
    for (const Inst &inst : *section)
      if (inst.opcode == OpString ||
          (inst.isExtInst() && describesSource(module.definition(inst.operands[0]))))
        dropped.insert(inst.result);
      else if (inst.isExtInst())
        formats.insert(inst.operands.begin() + 2, inst.operands.end());
  llvm::for_each(formats, [&](Id id) { dropped.erase(id); });
  for (std::list<Inst> *section : {&module.globals, &module.code}) {
    module.eraseResults(dropped, *section);
    section->remove_if([&](const Inst &inst) {
      return llvm::is_contained({OpSource, OpSourceContinued, OpSourceExtension, OpModuleProcessed,
                                 OpLine, OpNoLine, OpMemberName},
                                inst.opcode) ||
             isReflection(inst) ||
             (inst.opcode == OpName && !isSymbol(module.definition(inst.operands[0]))) ||
             (inst.opcode == OpDecorate &&
              Decoration(inst.operands[1]) == Decoration::RelaxedPrecision &&
              module.isConstant(inst.operands[0]));
    });
  }
}

void sortDeclarations(Editor &module) { Sorter(module).run(); }

} // namespace spvrt::upstream
