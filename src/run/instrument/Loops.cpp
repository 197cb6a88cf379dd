#include "run/instrument/Rewrites.h"

#include <algorithm>

namespace spvrt::instrument {
namespace {

/// The loops of a function, as far as a guard needs to know them.
class Loops {
public:
  Loops(const Index &index, std::span<const Instruction> body) {
    std::map<Id, const Instruction *> merges;
    Id block = 0;
    for (const Instruction &instruction : body) {
      if (instruction.opcode() == Op::OpLabel)
        block = instruction.result;
      if (instruction.opcode() == Op::OpLoopMerge)
        merges[block] = &instruction;
      if (instruction.spec->role == binary::Role::Terminator ||
          instruction.opcode() == Op::OpLoopMerge || instruction.opcode() == Op::OpSelectionMerge)
        for (size_t operand = 0; operand < instruction.operands.size(); ++operand)
          if (instruction.operands[operand].isId() &&
              index[instruction.operand(operand)].opcode() == Op::OpLabel)
            successors[block].push_back(instruction.operand(operand));
    }
    std::set<Id> inContinue;
    for (auto [header, merge] : merges)
      if (merge->operand(1) != header)
        collect(merge->operand(1), {header, merge->operand(0)}, inContinue);
    for (auto [header, merge] : merges)
      if (!inContinue.contains(header) && canSplit(header, *merge))
        guarded[header] = merge;
  }

  /// The OpLoopMerge of each header that may return. A continue construct may not.
  std::map<Id, const Instruction *> guarded;

private:
  /// A header that is its own continue target hands that role to its second half, which must then
  /// be the block that branches back.
  bool canSplit(Id header, const Instruction &merge) {
    const std::vector<Id> &targets = successors[header];
    return merge.operand(1) != header ||
           std::all_of(targets.begin(), targets.end(),
                       [&](Id target) { return target == header || target == merge.operand(0); });
  }

  void collect(Id start, std::set<Id> seen, std::set<Id> &found) {
    for (std::vector<Id> pending{start}; !pending.empty();) {
      Id block = pending.back();
      pending.pop_back();
      if (!seen.insert(block).second)
        continue;
      found.insert(block);
      pending.insert(pending.end(), successors[block].begin(), successors[block].end());
    }
  }

  std::map<Id, std::vector<Id>> successors;
};

class LoopGuard {
public:
  LoopGuard(const Shader &shader, Report &report, uint32_t firstWord)
      : shader(shader), report(report), editor(report.editor), firstWord(firstWord) {
    for (const auto &[function, body] : shader.functions)
      instrument(body);
  }

private:
  void mark() {
    if (blocks % 32 == 0)
      marks = report.merged(Op::OpAtomicOr, firstWord + blocks / 32);
    Id bit = editor.constant(1U << blocks++ % 32);
    editor.emit(Op::OpStore, {marks, editor.apply(Op::OpBitwiseOr, editor.load(marks), bit)});
  }

  Id countIteration() {
    Id count = editor.add(editor.load(report.iterations), editor.constant(1));
    editor.emit(Op::OpStore, {report.iterations, count});
    return count;
  }

  /// Ends a header after its phis. The rest of it becomes the block `rest`.
  void guard(const Instruction &merge, Id header, Id rest, Id returnType) {
    Id spent = editor.compute(Op::OpUGreaterThan, editor.boolType(),
                              {countIteration(), editor.load(report.budget)});
    Id check = editor.newId(), leave = editor.newId(), stay = editor.newId();
    editor.emit(Op::OpLoopMerge,
                {merge.operand(0), merge.operand(1) == header ? rest : merge.operand(1), 0});
    editor.emit(Op::OpBranch, {check});
    editor.label(check);
    editor.emit(Op::OpSelectionMerge, {stay, 0});
    editor.emit(Op::OpBranchConditional, {spent, leave, stay});
    editor.label(leave);
    if (shader.index[returnType].opcode() == Op::OpTypeVoid)
      editor.emit(Op::OpReturn);
    else
      editor.emit(Op::OpReturnValue, {editor.compute(Op::OpUndef, returnType, {})});
    editor.label(stay);
    editor.emit(Op::OpBranch, {rest});
    editor.label(rest);
  }

  /// The first instruction from `label` on that may be preceded by code of ours.
  static const Instruction *afterPrologue(const Instruction &label) {
    const Instruction *start = &label + 1;
    for (const Instruction *at = start; at->spec->role != binary::Role::Terminator; ++at)
      if (at->opcode() == Op::OpPhi || isVariable(*at))
        start = at + 1;
    return start;
  }

  void instrument(std::span<const Instruction> body) {
    Loops loops(shader.index, body);
    std::map<Id, Id> rests;
    for (auto [header, merge] : loops.guarded)
      rests[header] = editor.newId();

    Id block = 0;
    const Instruction *start = nullptr;
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      if (op == Op::OpLabel) {
        block = instruction.result;
        start = afterPrologue(instruction);
      }
      if (&instruction == start) {
        // Other rewrites may have put code before this instruction.
        editor.cursor = std::next(editor.positionOf(*(start - 1)));
        mark();
        if (rests.contains(block))
          guard(*loops.guarded[block], block, rests[block], body.front().type);
      }
      editor.cursor = editor.positionOf(instruction);
      if (op == Op::OpLoopMerge && rests.contains(block))
        editor.code.erase(editor.cursor);
      else if (op == Op::OpLoopMerge)
        countIteration();
      for (size_t parent = 1; op == Op::OpPhi && parent < instruction.operands.size(); parent += 2)
        if (auto rest = rests.find(instruction.operand(parent)); rest != rests.end())
          editor.cursor->operands[parent] = rest->second;
    }
  }

  const Shader &shader;
  Report &report;
  EntryBuilder &editor;
  uint32_t firstWord, blocks = 0;
  /// The private word for the current 32 blocks.
  Id marks = 0;
};

} // namespace

void guardLoops(const Shader &shader, Report &report, uint32_t firstWord) {
  LoopGuard guard(shader, report, firstWord);
}

} // namespace spvrt::instrument
