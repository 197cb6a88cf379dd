#include "check/reduce/Flow.h"

#include <algorithm>

namespace spvrt::reduce {
namespace {

using edit::Editor;
using edit::Id;
using edit::Inst;
using spv::Op;

/// From its label to its terminator.
struct Block {
  std::list<Inst> code;
  /// Only those that can be reached.
  std::set<Id> predecessors;
  bool isReached = false;

  Id label() const { return code.front().result; }

  /// Its merge instruction, or null.
  Inst *merge() {
    Inst &inst = *std::prev(code.end(), 2);
    return inst.opcode == Op::OpLoopMerge || inst.opcode == Op::OpSelectionMerge ? &inst : nullptr;
  }
  void eraseMerge() { code.erase(std::prev(code.end(), 2)); }

  std::vector<Id *> targets() {
    std::vector<Id *> labels;
    Inst &last = code.back();
    if (last.opcode == Op::OpBranch)
      labels.push_back(last.operands.data());
    else if (last.opcode == Op::OpBranchConditional || last.opcode == Op::OpSwitch)
      for (uint16_t at : std::span(last.ids).subspan(1))
        labels.push_back(&last.operands[at]);
    return labels;
  }
  bool goesTo(Id label) {
    return std::ranges::any_of(targets(), [&](const Id *each) { return *each == label; });
  }
};

class Function {
public:
  /// Takes the blocks that start at `next` out of the editor, and leaves `next` at their end.
  Function(Editor &editor, Editor::Position &next, Rewrites &rewrites)
      : editor(editor), rewrites(rewrites) {
    while (next->opcode != Op::OpFunctionEnd) {
      if (next->opcode == Op::OpLabel) {
        indices[next->result] = blocks.size();
        blocks.emplace_back();
      }
      std::list<Inst> &code = blocks.back().code;
      // A line may stand between two blocks.
      if (!code.empty() && code.back().spec().role == binary::Role::Terminator)
        next = editor.code.erase(next);
      else
        code.splice(code.end(), editor.code, next++);
    }
  }

  void simplifyInto(Editor::Position end) {
    endLoops();
    findReached();
    for (Block &block : blocks)
      if (block.isReached) {
        dissolveLoop(block);
        mendPhis(block);
      }
    for (Block &block : blocks)
      if (const Inst *merge = block.isReached ? block.merge() : nullptr)
        for (uint16_t at : merge->ids)
          declared.insert(merge->operands[at]);
    for (Block &block : blocks) {
      if (block.isReached)
        joinSuccessors(block);
      else if (!block.code.empty() && declared.contains(block.label()))
        block.code = {block.code.front(), {Op::OpUnreachable}};
      else
        block.code.clear();
      editor.code.splice(end, block.code);
    }
  }

private:
  Block &at(Id label) { return blocks[indices.at(label)]; }

  void endLoops() {
    for (Block &header : blocks)
      if (Inst *merge = header.merge(); merge && rewrites.loopsToEnd.contains(merge->operands[0]))
        for (Block &later : std::span(blocks).subspan(indices.at(header.label())))
          if (later.goesTo(header.label()))
            later.code.back() = {Op::OpBranch, 0, 0, {merge->operands[0]}, {0}};
  }

  void findReached() {
    std::vector<Block *> pending{&blocks.front()};
    blocks.front().isReached = true;
    while (!pending.empty()) {
      Block &block = *pending.back();
      pending.pop_back();
      for (const Id *target : block.targets()) {
        at(*target).predecessors.insert(block.label());
        if (!std::exchange(at(*target).isReached, true))
          pending.push_back(&at(*target));
      }
    }
  }

  /// The first exit of a loop without a back edge becomes a selection.
  void dissolveLoop(Block &header) {
    size_t first = indices.at(header.label());
    if (!header.merge() || header.merge()->opcode != Op::OpLoopMerge ||
        std::ranges::any_of(header.predecessors,
                            [&](Id from) { return indices.at(from) >= first; }))
      return;
    Id exit = header.merge()->operands[0];
    header.eraseMerge();
    for (Block &block : std::span(blocks).subspan(first))
      if (block.isReached && !block.merge() && block.targets().size() > 1 && block.goesTo(exit)) {
        block.code.insert(std::prev(block.code.end()),
                          {Op::OpSelectionMerge, 0, 0, {exit, 0}, {0}});
        return;
      }
  }

  void mendPhis(Block &block) {
    for (auto next = block.code.begin(); next != block.code.end();) {
      auto phi = next++;
      if (phi->opcode != Op::OpPhi)
        continue;
      Words operands;
      std::set<Id> missing = block.predecessors;
      for (size_t pair = 0; pair < phi->operands.size(); pair += 2)
        if (missing.erase(phi->operands[pair + 1]) != 0)
          operands.insert(operands.end(), {phi->operands[pair], phi->operands[pair + 1]});
      for (Id from : missing)
        operands.insert(operands.end(), {editor.declare(Op::OpConstantNull, phi->type, {}), from});
      phi->operands = std::move(operands);
      phi->ids.clear();
      for (size_t operand = 0; operand < phi->operands.size(); ++operand)
        phi->ids.push_back(operand);
      if (phi->operands.size() == 2) {
        rewrites.values[phi->result] = phi->operands[0];
        block.code.erase(phi);
      }
    }
  }

  void joinSuccessors(Block &block) {
    while (block.code.back().opcode == Op::OpBranch && !block.merge()) {
      Id label = block.code.back().operands[0];
      Block &next = at(label);
      if (next.predecessors.size() != 1 || declared.contains(label) || next.code.empty() ||
          &next == &block)
        return;
      rewrites.values[label] = block.label();
      block.code.pop_back();
      next.code.pop_front();
      block.code.splice(block.code.end(), next.code);
      next.isReached = false;
    }
  }

  Editor &editor;
  Rewrites &rewrites;
  std::vector<Block> blocks;
  std::map<Id, size_t> indices;
  /// The merge blocks and the continue targets.
  std::set<Id> declared;
};

} // namespace

void rewriteCode(Editor &editor, Rewrites rewrites) {
  for (auto next = editor.code.begin(); next != editor.code.end(); ++next)
    if (next->opcode == Op::OpLabel) {
      Function function(editor, next, rewrites);
      function.simplifyInto(next);
    }

  std::set<Id> defined;
  for (std::list<Inst> *section : {&editor.globals, &editor.code})
    for (const Inst &inst : *section)
      defined.insert(inst.result);
  for (Inst &inst : editor.code)
    for (uint16_t at : inst.ids)
      // Replacements may go round in a circle, which leaves the module invalid.
      for (size_t steps = rewrites.values.size();
           steps != 0 && rewrites.values.contains(inst.operands[at]); --steps)
        inst.operands[at] = rewrites.values.at(inst.operands[at]);
  editor.globals.remove_if([&](const Inst &inst) {
    return inst.result == 0 && std::ranges::any_of(inst.ids, [&](uint16_t at) {
             return !defined.contains(inst.operands[at]);
           });
  });
}

} // namespace spvrt::reduce
