// Variables that SPIR-V allows to be declared or initialized in ways that GLSL does not.

#include "glsl/prepare/Prepare.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::glsl {

using edit::word;
using spv::Decoration;
using spv::Op;
using Storage = spv::StorageClass;

Result<> keepInitializers(PreparedModule &editor) {
  bool initializesPatch = false;
  for (Inst &variable : editor.globals) {
    if (variable.opcode != Op::OpVariable || variable.operands.size() < 2)
      continue;
    auto storage = Storage(variable.operands[0]);
    initializesPatch |= storage == Storage::Output &&
                        editor.entry.model == spv::ExecutionModel::TessellationControl;
    if (storage == Storage::Private || storage == Storage::Output)
      continue;
    if (storage != Storage::Workgroup)
      return unsayable(formatted("an initializer in the storage class {}",
                                 nameOf("StorageClass", word(storage))));
    if (editor.decoration(editor.withoutArrays(editor.pointeeOf(variable.result)),
                          Decoration::Block))
      return unsayable("an initializer of a block in shared memory");
    if (editor.definition(variable.operands[1]).opcode != Op::OpConstantNull)
      return unsayable("an initializer of shared memory other than OpConstantNull");
    variable.operands.pop_back();
    variable.ids.clear();
    editor.directions.extensions.insert("GL_EXT_null_initializer");
    editor.directions.zeroed.insert(variable.result);
  }
  if (initializesPatch) {
    auto start = std::ranges::find(editor.code, editor.entry.function(), &Inst::result);
    while (start->opcode == Op::OpFunction || start->opcode == Op::OpLabel ||
           start->opcode == Op::OpVariable)
      ++start;
    editor.add(start, Op::OpControlBarrier, 0,
               {editor.constant(word(spv::Scope::Workgroup)),
                editor.constant(word(spv::Scope::Invocation)), editor.constant(0)});
  }
  return {};
}

void dropBrokenQualifiers(PreparedModule &editor) {
  std::set<std::tuple<Id, uint32_t, Decoration>> broken;
  auto note = [&](Id pointer, Decoration which) {
    Words indices;
    for (; editor.definition(pointer).has(Trait::PlainAccessChain);
         pointer = editor.definition(pointer).operands[0]) {
      const Words &chain = editor.definition(pointer).operands;
      indices.insert(indices.begin(), chain.begin() + 1, chain.end());
    }
    if (editor.typeOf(pointer).opcode != Op::OpTypePointer)
      return;
    Id block = editor.withoutArrays(editor.pointeeOf(pointer));
    size_t depth = block == editor.pointeeOf(pointer) ? 0 : 1;
    if (editor.definition(block).opcode != Op::OpTypeStruct)
      return;
    broken.emplace(pointer, model::kWhole, which);
    for (uint32_t member = 0; member < editor.definition(block).operands.size(); ++member)
      if (indices.size() <= depth || editor.valueOf(indices[depth]) == member)
        broken.emplace(block, member, which);
  };
  for (const Inst &inst : editor.code) {
    bool copies = inst.opcode == Op::OpCopyMemory;
    if (inst.opcode == Op::OpLoad || copies ||
        (inst.has(Trait::Atomic) && inst.opcode != Op::OpAtomicStore))
      note(inst.operands[copies], Decoration::NonReadable);
    if (inst.opcode == Op::OpStore || copies ||
        (inst.has(Trait::Atomic) && inst.opcode != Op::OpAtomicLoad))
      note(inst.operands[0], Decoration::NonWritable);
  }
  editor.globals.remove_if([&](const Inst &inst) {
    const Words &operands = inst.operands;
    return (inst.opcode == Op::OpDecorate &&
            broken.contains({operands[0], model::kWhole, Decoration(operands[1])})) ||
           (inst.opcode == Op::OpMemberDecorate &&
            broken.contains({operands[0], operands[1], Decoration(operands[2])}));
  });
}

void resizePatchOutputs(PreparedModule &editor) {
  if (editor.entry.model != spv::ExecutionModel::TessellationControl)
    return;
  uint32_t vertices = editor.entry.modeOr(spv::ExecutionMode::OutputVertices, 0);
  std::set<Id> accessedWhole;
  for (const Inst &inst : editor.code)
    for (uint16_t at : inst.ids)
      if (!inst.has(Trait::AccessChain) || inst.operands.size() == 1)
        accessedWhole.insert(inst.operands[at]);
  for (auto it = editor.globals.begin(); it != editor.globals.end(); ++it) {
    if (it->opcode != Op::OpVariable || Storage(it->operands[0]) != Storage::Output ||
        it->operands.size() > 1 || accessedWhole.contains(it->result) ||
        editor.decoration(it->result, Decoration::Patch) ||
        editor.decoration(it->result, Decoration::BuiltIn))
      continue;
    const Inst &array = editor.definition(editor.pointeeOf(it->result));
    if (array.opcode != Op::OpTypeArray || vertices == 0 ||
        editor.valueOf(array.operands[1]).value_or(0) <= vertices ||
        editor.given.decoration(array.operands[0], Decoration::Patch, 0))
      continue;
    Id length = editor.declareBefore(it, Op::OpConstant, editor.definition(array.operands[1]).type,
                                     {vertices}, 1);
    Id resized = editor.declareBefore(it, Op::OpTypeArray, 0, {array.operands[0], length});
    it->type = editor.declareBefore(it, Op::OpTypePointer, 0, {word(Storage::Output), resized}, 1);
  }
}

} // namespace spvrt::glsl
