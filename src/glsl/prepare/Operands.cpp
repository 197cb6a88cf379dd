#include "glsl/prepare/Prepare.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using spv::Op;

bool isInvocationId(const PreparedModule &editor, Id value) {
  const Inst *source = &editor.definition(value);
  while (source->opcode == Op::OpBitcast || source->opcode == Op::OpCopyObject)
    source = &editor.definition(source->operands[0]);
  return source->opcode == Op::OpLoad &&
         editor.decoration(source->operands[0], spv::Decoration::BuiltIn) ==
             edit::word(spv::BuiltIn::InvocationId);
}

bool isBlock(const PreparedModule &editor, Id type) {
  return editor.decoration(type, spv::Decoration::Block) ||
         editor.decoration(type, spv::Decoration::BufferBlock);
}

void copyMembers(PreparedModule &editor, PreparedModule::Position copy) {
  const Words &members = editor.definition(editor.pointeeOf(copy->operands[0])).operands;
  for (uint32_t member = 0; member < members.size(); ++member) {
    Inst part = *copy;
    for (Id &pointer : std::span(part.operands).first(2))
      pointer = editor.add(copy, Op::OpAccessChain,
                           editor.pointerType(editor.storageOf(pointer), members[member]),
                           {pointer, editor.constant(member)});
    editor.code.insert(copy, part);
  }
  *copy = {Op::OpNop};
}

} // namespace

void normalizeOperands(PreparedModule &editor) {
  for (auto it = editor.code.begin(); it != editor.code.end(); ++it) {
    Words &operands = it->operands;
    if (it->opcode == Op::OpTraceNV || it->opcode == Op::OpExecuteCallableNV) {
      if (std::optional<uint32_t> number = editor.valueOf(operands.back()))
        operands.back() =
            editor.declare(Op::OpConstant, editor.type(Op::OpTypeInt, {32, 1}), {*number});
    } else if (it->opcode == Op::OpEmitMeshTasksEXT && operands.size() > 3) {
      Id mention = editor.add(it, Op::OpCopyObject, editor.type(Op::OpTypeVoid), {operands[3]});
      editor.natives[mention] = {"$", {operands[3]}};
    } else if (it->opcode == Op::OpCopyMemory && isBlock(editor, editor.pointeeOf(operands[0]))) {
      copyMembers(editor, it);
    } else if (editor.entry.model == spv::ExecutionModel::TessellationControl &&
               it->has(Trait::PlainAccessChain) && operands.size() > 1 &&
               editor.storageOf(operands[0]) == spv::StorageClass::Output &&
               isInvocationId(editor, operands[1])) {
      operands[1] =
          editor.add(it, Op::OpCopyObject, editor.definition(operands[1]).type, {operands[1]});
      editor.natives[operands[1]] = {"gl_InvocationID"};
    }
  }
}

Result<> splitOrderedAccesses(PreparedModule &editor) {
  using enum spv::MemoryAccessMask;
  for (auto it = editor.code.begin(); it != editor.code.end(); ++it) {
    size_t mask = it->opcode == Op::OpLoad ? 1 : 2;
    if ((it->opcode != Op::OpLoad && it->opcode != Op::OpStore) || !hasOrderingOperands(*it))
      continue;
    Inst access = *it;
    spv::StorageClass storage = editor.storageOf(access.operands[0]);
    const Inst &type = editor.definition(editor.pointeeOf(access.operands[0]));
    bool isStruct = type.opcode == Op::OpTypeStruct;
    if (!isStruct && type.opcode != Op::OpTypeArray)
      continue;
    size_t count = isStruct ? type.operands.size() : editor.valueOf(type.operands[1]).value_or(0);
    if (count == 0 || count > 256 || (access.operands[mask] & edit::word(Aligned)))
      return unsayable("an ordered access to the whole of this struct or array");
    auto first = std::prev(it);
    Words parts;
    for (uint32_t member = 0; member < count; ++member) {
      Id part = type.operands[isStruct ? member : 0];
      Words operands = access.operands;
      operands[0] = editor.add(it, Op::OpAccessChain, editor.pointerType(storage, part),
                               {operands[0], editor.constant(member)});
      if (access.opcode == Op::OpStore) {
        operands[1] = editor.insert(it, Op::OpCompositeExtract, part, {operands[1], member});
        std::prev(it)->ids = {0};
      }
      parts.push_back(editor.insert(it, access.opcode, access.type ? part : 0, operands));
      std::prev(it)->ids = access.ids;
    }
    *it = {Op::OpNop};
    if (access.opcode == Op::OpLoad)
      *it = {Op::OpCopyObject,
             access.type,
             access.result,
             {editor.add(it, Op::OpCompositeConstruct, access.type, parts)},
             {0}};
    it = first; // The parts may have parts.
  }
  return {};
}

bool hasOrderingOperands(const Inst &access) {
  using enum spv::MemoryAccessMask;
  size_t at = access.opcode == Op::OpLoad ? 1 : 2;
  return access.operands.size() > at &&
         (access.operands[at] & ~(edit::word(Aligned) | edit::word(Nontemporal))) != 0;
}

void copySpecializedArrays(PreparedModule &editor) {
  std::map<Id, int> uses;
  for (const Inst &inst : editor.code)
    for (uint16_t at : inst.ids)
      ++uses[inst.operands[at]];
  for (auto store = editor.code.begin(); store != editor.code.end(); ++store) {
    if (store->opcode != Op::OpStore || uses[store->operands[1]] != 1)
      continue;
    const Inst &type = editor.typeOf(store->operands[1]);
    if (type.opcode != Op::OpTypeArray || editor.valueOf(type.operands[1]))
      continue;
    auto load = std::prev(store);
    while (load->result != store->operands[1] &&
           (load->spec().isPure || load->opcode == Op::OpLoad))
      --load;
    if (load->opcode != Op::OpLoad)
      continue;
    *store = {Op::OpCopyMemory, 0, 0, {store->operands[0], load->operands[0]}, {0, 1}};
    editor.code.erase(load);
  }
}

} // namespace spvrt::glsl
