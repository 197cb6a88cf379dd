#include "glsl/prepare/Prepare.h"

#include <utility>

namespace spvrt::glsl {
namespace {

using spv::Op;

struct Reach {
  std::set<Id> reachable;
  /// The blocks that reachable headers declare: for a continue target its header, else 0.
  std::map<Id, Id> declared;
};

Reach findReach(PreparedModule &editor) {
  std::map<Id, PreparedModule::Position> terminators;
  std::vector<Id> pending;
  Id block = 0;
  for (auto it = editor.code.begin(); it != editor.code.end(); ++it) {
    if (it->opcode == Op::OpFunction)
      block = 0;
    else if (it->opcode == Op::OpLabel && std::exchange(block, it->result) == 0)
      pending.push_back(block);
    else if (it->spec().role == binary::Role::Terminator)
      terminators[block] = it;
  }

  Reach reach;
  while (!pending.empty()) {
    block = pending.back();
    pending.pop_back();
    if (!reach.reachable.insert(block).second)
      continue;
    auto terminator = terminators.at(block);
    for (uint16_t index : terminator->ids)
      if (terminators.contains(terminator->operands[index]))
        pending.push_back(terminator->operands[index]);
    const Inst &merge = *std::prev(terminator);
    if (merge.opcode == Op::OpSelectionMerge || merge.opcode == Op::OpLoopMerge)
      reach.declared[merge.operands[0]] = 0;
    if (merge.opcode == Op::OpLoopMerge)
      reach.declared[merge.operands[1]] = block;
  }
  return reach;
}

void dropEntries(Inst &phi, const std::set<Id> &reachable) {
  Words kept;
  for (size_t i = 0; i < phi.operands.size(); i += 2)
    if (reachable.contains(phi.operands[i + 1]))
      kept.insert(kept.end(), {phi.operands[i], phi.operands[i + 1]});
  phi.operands = std::move(kept);
  phi.ids.resize(phi.operands.size());
}

} // namespace

void emptyUnreachableBlocks(PreparedModule &editor) {
  auto [reachable, declared] = findReach(editor);
  std::set<Id> removed;
  Id block = 0;
  for (auto it = editor.code.begin(); it != editor.code.end();) {
    if (it->opcode == Op::OpLabel || it->opcode == Op::OpFunctionEnd)
      block = it->result;
    bool isReachable = block == 0 || reachable.contains(block);
    bool isEnd = it->spec().role == binary::Role::Terminator;
    if (!isReachable && !(declared.contains(block) && (isEnd || it->opcode == Op::OpLabel))) {
      removed.insert(it->result);
      it = editor.code.erase(it);
      continue;
    }
    if (!isReachable && isEnd && declared[block] != 0)
      *it = {Op::OpBranch, 0, 0, {declared[block]}};
    else if (!isReachable && isEnd)
      *it = {Op::OpUnreachable};
    else if (it->opcode == Op::OpPhi)
      dropEntries(*it, reachable);
    ++it;
  }
  editor.eraseResults(removed, editor.globals);
}

} // namespace spvrt::glsl
