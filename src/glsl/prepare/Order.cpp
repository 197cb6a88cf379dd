// SPIRV-Cross spells an instruction out where its value is used. These keep it where it was.

#include "glsl/prepare/Prepare.h"

#include <algorithm>
#include <ranges>

namespace spvrt::glsl {
namespace {

using spv::Op;
using Storage = spv::StorageClass;

/// Whether GLSL can have a local variable of the type, and assign it.
bool isAssignable(const PreparedModule &editor, Id type) {
  const Inst &scalar = editor.scalarOf(type);
  if (scalar.opcode == Op::OpTypeArray)
    return editor.valueOf(scalar.operands[1]) && isAssignable(editor, scalar.operands[0]);
  if (scalar.opcode == Op::OpTypePointer)
    return Storage(scalar.operands[0]) == Storage::PhysicalStorageBuffer;
  return scalar.opcode == Op::OpTypeStruct ||
         (scalar.has(Trait::BasicType) && scalar.opcode != Op::OpTypeVoid);
}

/// Whether it reads memory that a store through another variable or address may change.
bool readsAliasedMemory(const PreparedModule &editor, const Inst &inst) {
  if (inst.opcode != Op::OpLoad)
    return inst.opcode == Op::OpImageRead || inst.opcode == Op::OpFunctionCall;
  Storage storage = editor.storageOf(inst.operands[0]);
  if (storage == Storage::Uniform) {
    Id root = inst.operands[0];
    while (editor.definition(root).has(Trait::AccessChain))
      root = editor.definition(root).operands[0];
    return editor
        .decoration(editor.withoutArrays(editor.pointeeOf(root)), spv::Decoration::BufferBlock)
        .has_value();
  }
  return storage == Storage::StorageBuffer || storage == Storage::PhysicalStorageBuffer ||
         storage == Storage::Workgroup;
}

bool mayWriteSharedMemory(const PreparedModule &editor, const Inst &inst) {
  if (inst.opcode == Op::OpStore) {
    Storage storage = editor.storageOf(inst.operands[0]);
    return storage != Storage::Function && storage != Storage::Private &&
           storage != Storage::Output;
  }
  return !inst.isExtInst() && inst.spec().effect >= binary::Effect::Writes &&
         inst.opcode != Op::OpPhi;
}

/// Whether fewer invocations may take part in what follows it.
bool mayLoseInvocations(const PreparedModule &editor, const Inst &inst) {
  return inst.spec().role == binary::Role::Terminator ||
         inst.opcode == Op::OpDemoteToHelperInvocation ||
         (inst.opcode == Op::OpFunctionCall && editor.entry.model == spv::ExecutionModel::Fragment);
}

} // namespace

void pinIndexedLoads(PreparedModule &editor) {
  std::set<Id> dependsOnPhi; // Definitions come before their uses, other than those by phis.
  for (const Inst &inst : editor.code) {
    bool depends = inst.opcode == Op::OpPhi || std::ranges::any_of(inst.ids, [&](uint16_t index) {
                     return dependsOnPhi.contains(inst.operands[index]);
                   });
    if (!depends || inst.type == 0)
      continue;
    dependsOnPhi.insert(inst.result);
    Op scalar = editor.scalarOf(inst.type).opcode;
    if (inst.opcode == Op::OpLoad && (scalar == Op::OpTypeInt || scalar == Op::OpTypeFloat ||
                                      scalar == Op::OpTypeBool || scalar == Op::OpTypeStruct))
      editor.directions.temporaries.insert(inst.result);
  }
}

void pinMovableReads(PreparedModule &editor) {
  /// The statements that a value's expression may end up in. Places count from the end of the code.
  struct Reach {
    size_t last = SIZE_MAX;
    bool isConditional = false;
  };
  std::unordered_map<Id, Reach> reaches;
  // A phi may come before its operand, which is then assigned at the end of a block.
  for (const Inst &inst : editor.code)
    for (uint16_t at : inst.opcode == Op::OpPhi ? std::span(inst.ids) : std::span<const uint16_t>())
      reaches[inst.operands[at]].last = 0;

  size_t place = 0, nextWrite = 0, nextLoss = 0;
  for (const Inst &inst : std::views::reverse(editor.code)) {
    ++place;
    if (inst.spec().role == binary::Role::Terminator)
      nextWrite = place;
    Reach reach = inst.result != 0 ? reaches[inst.result] : Reach();
    bool isConvergent =
        (!inst.isExtInst() && inst.has(Trait::Convergent)) || inst.opcode == Op::OpFunctionCall;
    if (inst.type != 0 && inst.opcode != Op::OpPhi && isAssignable(editor, inst.type) &&
        ((isConvergent && (reach.isConditional || reach.last < nextLoss)) ||
         (reach.last < nextWrite && readsAliasedMemory(editor, inst))))
      editor.directions.temporaries.insert(inst.result);
    if (editor.directions.temporaries.contains(inst.result))
      reach = {};
    reach.isConditional |= inst.opcode == Op::OpLogicalAnd || inst.opcode == Op::OpLogicalOr ||
                           inst.opcode == Op::OpSelect;
    for (uint16_t at : inst.ids) {
      Reach &operand = reaches[inst.operands[at]];
      operand = {std::min({operand.last, reach.last, place}),
                 operand.isConditional || reach.isConditional};
    }
    if (mayWriteSharedMemory(editor, inst))
      nextWrite = place;
    if (mayLoseInvocations(editor, inst))
      nextLoss = place;
  }
}

} // namespace spvrt::glsl
