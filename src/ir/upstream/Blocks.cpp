// The decorations Block and BufferBlock.

#include "ir/upstream/Rewrites.h"

#include "llvm/ADT/STLExtras.h"

namespace spvrt::upstream {
namespace {

using edit::Editor;
using edit::Id;
using edit::Inst;
using edit::word;
using spv::Decoration;
using spv::StorageClass;
using enum spv::Op;

bool isArray(const Inst &type) {
  return type.opcode == OpTypeArray || type.opcode == OpTypeRuntimeArray;
}

} // namespace

void useStorageBuffers(Editor &module) {
  std::set<Id> moved;
  auto move = [&](Inst &pointer) {
    pointer.type = module.pointerType(StorageClass::StorageBuffer,
                                      module.definition(pointer.type).operands[1]);
    moved.insert(pointer.result);
  };
  for (Inst &inst : module.globals) {
    if (inst.opcode == OpDecorate && Decoration(inst.operands[1]) == Decoration::BufferBlock)
      inst.operands[1] = word(Decoration::Block);
    if (inst.opcode != OpVariable || StorageClass(inst.operands[0]) != StorageClass::Uniform)
      continue;
    const Inst *type = &module.definition(module.definition(inst.type).operands[1]);
    while (isArray(*type))
      type = &module.definition(type->operands[0]);
    if (module.decoration(type->result, Decoration::BufferBlock)) {
      move(inst);
      inst.operands[0] = word(StorageClass::StorageBuffer);
    }
  }
  for (Inst &inst : module.code)
    if ((inst.has(binary::Trait::PlainAccessChain) || inst.opcode == OpCopyObject) &&
        moved.contains(inst.operands[0]))
      move(inst);
  if (!moved.empty() && module.version < 0x10300)
    module.extension("SPV_KHR_storage_buffer_storage_class");
}

/// The serializer decorates the pointee once for each type of pointer to it. Equal structs are one
/// type there, so a struct that looks like another stays as it is.
void leaveBlocksImplied(Editor &module) {
  std::map<Id, std::set<StorageClass>> pointers;
  std::set<Id> elements;
  std::map<std::vector<spv::Op>, std::vector<Id>> alike;
  for (const Inst &inst : module.globals) {
    if (inst.opcode == OpTypePointer)
      pointers[inst.operands[1]].insert(StorageClass(inst.operands[0]));
    else if (isArray(inst))
      elements.insert(inst.operands[0]);
    if (inst.opcode != OpTypeStruct)
      continue;
    std::vector<spv::Op> members;
    for (Id member : inst.operands)
      members.push_back(module.definition(member).opcode);
    alike[members].push_back(inst.result);
  }
  auto isImplied = [&](Id type, Id first) {
    return module.decoration(type, Decoration::Block) && !elements.contains(type) &&
           pointers[type].size() == 1 && pointers[type] == pointers[first] &&
           llvm::is_contained(
               {StorageClass::StorageBuffer, StorageClass::Uniform, StorageClass::PushConstant},
               *pointers[type].begin());
  };
  std::set<Id> implied;
  for (const auto &[members, types] : alike)
    if (llvm::all_of(types, [&](Id type) { return isImplied(type, types[0]); }))
      implied.insert(types.begin(), types.end());
  module.globals.remove_if([&](const Inst &inst) {
    return inst.opcode == OpDecorate && Decoration(inst.operands[1]) == Decoration::Block &&
           implied.contains(inst.operands[0]);
  });
}

} // namespace spvrt::upstream
