// SPIR-V lets a value be used wherever its definition dominates, and GLSL only within its braces.

#include "glsl/prepare/Prepare.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using spv::Op;

class Scopes {
public:
  /// Blocks come after those that dominate them, so a header is seen before its construct.
  explicit Scopes(PreparedModule &editor) {
    Id block = 0;
    bool isHeader = false;
    for (const Inst &inst : editor.code) {
      if (inst.opcode == Op::OpLabel) {
        block = inst.result;
        isHeader = false;
      } else if (inst.opcode == Op::OpSelectionMerge || inst.opcode == Op::OpLoopMerge) {
        isHeader = true;
        headers[inst.operands[0]] = headers[block];
        arms[inst.operands[0]] = arms[block];
        merges[inst.operands[0]] = block;
        if (inst.opcode == Op::OpLoopMerge)
          loops.insert(block);
        if (inst.opcode == Op::OpLoopMerge && inst.operands[1] != block)
          continueTargets.insert(headers.insert_or_assign(inst.operands[1], block).first->first);
      } else if (inst.spec().role == binary::Role::Terminator) {
        headers.try_emplace(block, 0);
        for (uint16_t at : inst.ids)
          if (Id next = inst.operands[at];
              editor.definition(next).opcode == Op::OpLabel &&
              headers.try_emplace(next, isHeader ? block : headers[block]).second)
            arms[next] = isHeader ? next : arms[block];
      }
      if (inst.result != 0 && inst.opcode != Op::OpFunction &&
          inst.opcode != Op::OpFunctionParameter)
        blocks[inst.result] = block;
    }
  }

  /// Whether a selection holds the block `from` and not the block `to`.
  bool leavesSelection(Id from, Id to) {
    do
      from = headers[from];
    while (loops.contains(from));
    while (to != 0 && headers[to] != from)
      to = headers[to];
    return from != 0 && to == 0;
  }

  /// Whether a phi stands in the merge block of a selection that only one arm leads to.
  bool hasOneArm(const Inst &phi) {
    Id header = merges[blocks[phi.result]];
    std::set<Id> reaching;
    for (size_t at = 1; at < phi.operands.size(); at += 2) {
      Id parent = phi.operands[at];
      while (parent != 0 && headers[parent] != header)
        parent = headers[parent];
      reaching.insert(arms[parent]);
    }
    return header != 0 && !loops.contains(header) && reaching.size() == 1;
  }

  /// The block of each result within a function's body.
  std::map<Id, Id> blocks;
  std::set<Id> continueTargets;

private:
  /// The header of the innermost construct around each block, or 0.
  std::map<Id, Id> headers;
  /// The first block of the arm of that construct, and the header of each merge block.
  std::map<Id, Id> arms, merges;
  std::set<Id> loops;
};

/// No variable can hold an access chain, so it is computed again.
Id repeatChain(PreparedModule &editor, PreparedModule::Position before, Id pointer) {
  Inst chain = editor.definition(pointer);
  if (!chain.has(Trait::PlainAccessChain))
    return pointer;
  chain.operands[0] = repeatChain(editor, before, chain.operands[0]);
  Id copy = editor.add(before, chain.opcode, chain.type, chain.operands);
  if (editor.decoration(pointer, spv::Decoration::NonUniform))
    editor.decorate(copy, spv::Decoration::NonUniform);
  return copy;
}

} // namespace

void hoistEscapingValues(PreparedModule &editor) {
  Scopes scopes(editor);
  Id function = 0, block = 0;
  for (auto it = editor.code.begin(); it != editor.code.end(); ++it) {
    block = it->opcode == Op::OpLabel ? it->result : block;
    for (uint16_t at : it->ids)
      if (Id &id = it->operands[at]; it->opcode != Op::OpPhi &&
                                     editor.definition(id).has(Trait::PlainAccessChain) &&
                                     scopes.blocks.contains(id) && scopes.blocks[id] != block &&
                                     (scopes.continueTargets.contains(block) ||
                                      scopes.leavesSelection(scopes.blocks[id], block)))
        id = repeatChain(editor, it, id);
  }
  for (const Inst &inst : editor.code) {
    function = inst.opcode == Op::OpFunction ? inst.result : function;
    block = inst.opcode == Op::OpLabel ? inst.result : block;
    if (inst.opcode == Op::OpPhi && scopes.hasOneArm(inst))
      editor.directions.hoisted[function][inst.result] = inst.type;
    for (uint16_t at : inst.ids) {
      const Inst &value = editor.definition(inst.operands[at]);
      if (value.type == 0 || !scopes.blocks.contains(value.result))
        continue;
      const Inst &type = editor.definition(value.type);
      bool isPlain = type.has(Trait::BasicType) || type.opcode == Op::OpTypeArray ||
                     type.opcode == Op::OpTypeStruct;
      if (isPlain && value.opcode != Op::OpUndef &&
          scopes.leavesSelection(scopes.blocks[value.result],
                                 inst.opcode == Op::OpPhi ? inst.operands[at + 1] : block))
        editor.directions.hoisted[function][value.result] = value.type;
    }
  }
}

} // namespace spvrt::glsl
