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

} // namespace

void normalizeOperands(PreparedModule &editor) {
  for (auto it = editor.code.begin(); it != editor.code.end(); ++it) {
    Words &operands = it->operands;
    if (it->opcode == Op::OpTraceNV || it->opcode == Op::OpExecuteCallableNV) {
      if (std::optional<uint32_t> number = editor.valueOf(operands.back()))
        operands.back() =
            editor.declare(Op::OpConstant, editor.type(Op::OpTypeInt, {32, 1}), {*number});
    } else if (editor.model == spv::ExecutionModel::TessellationControl &&
               (it->opcode == Op::OpAccessChain || it->opcode == Op::OpInBoundsAccessChain) &&
               operands.size() > 1 && editor.storageOf(operands[0]) == spv::StorageClass::Output &&
               isInvocationId(editor, operands[1])) {
      operands[1] =
          editor.add(it, Op::OpCopyObject, editor.definition(operands[1]).type, {operands[1]});
      editor.natives[operands[1]] = {"gl_InvocationID"};
    }
  }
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
