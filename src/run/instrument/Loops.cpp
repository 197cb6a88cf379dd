#include "run/harness/Reachable.h"
#include "run/instrument/Coverage.h"
#include "run/instrument/Rewrites.h"

#include <algorithm>
#include <deque>

namespace spvrt::instrument {
namespace {

/// How each loop of a function can be left.
class Exits {
public:
  Exits(const Module &module, std::span<const Instruction> body) {
    std::vector<Id> headers;
    Id block = 0;
    for (const Instruction &instruction : body) {
      if (instruction.opcode() == Op::OpLabel)
        block = instruction.result;
      if (instruction.opcode() == Op::OpLoopMerge) {
        merges[block] = &instruction;
        headers.push_back(block);
      }
      for (size_t operand = 0; instruction.spec->role == binary::Role::Terminator &&
                               operand < instruction.operands.size();
           ++operand)
        if (instruction.operands[operand].isId() &&
            module[instruction.operand(operand)].opcode() == Op::OpLabel)
          successors[block].push_back(instruction.operand(operand));
    }
    std::set<Id> inContinue;
    for (auto [header, merge] : merges)
      if (merge->operand(1) != header)
        for (auto [reached, from] : search(merge->operand(1), {header, merge->operand(0)}, false))
          inContinue.insert(reached);
    // A block comes after those that dominate it, so this takes inner loops first.
    std::ranges::reverse(headers);
    for (Id header : headers) {
      Id merge = merges[header]->operand(0);
      std::map<Id, Id> from = search(header, {merge}, true);
      if (!from.contains(merge)) {
        if (inContinue.contains(header) || !canSplit(header))
          throw Unsupported("a loop in a continue construct has no way out");
        returning.insert(header);
      }
      for (Id at = merge; from.contains(merge) && at != header; at = from[at])
        if (from[at] == header || !merges.contains(from[at]))
          turns[from[at]] = {header, at};
    }
  }

  struct Turn {
    Id header, target;
  };
  /// The OpLoopMerge of each header.
  std::map<Id, const Instruction *> merges;
  /// For each block on the shortest way from a loop's header to its merge block, the next.
  std::map<Id, Turn> turns;
  /// The headers of loops that have no such way.
  std::set<Id> returning;

private:
  /// A header that is its own continue target hands that role to its second half, which must then
  /// be the block that branches back.
  bool canSplit(Id header) {
    return merges[header]->operand(1) != header ||
           std::ranges::all_of(successors[header], [&](Id target) { return target == header; });
  }

  /// The blocks that can be reached without going beyond `ends`, each with the one before it. With
  /// `skipsLoops`, another loop is a single step to its merge block.
  std::map<Id, Id> search(Id start, const std::set<Id> &ends, bool skipsLoops) {
    std::map<Id, Id> from{{start, 0}};
    for (std::deque<Id> pending{start}; !pending.empty(); pending.pop_front()) {
      Id block = pending.front();
      std::vector<Id> targets = successors[block];
      if (skipsLoops && block != start && merges.contains(block))
        targets.assign(!returning.contains(block), merges[block]->operand(0));
      for (Id target : targets)
        if (bool isEnd = ends.contains(target);
            (skipsLoops || !isEnd) && from.emplace(target, block).second && !isEnd)
          pending.push_back(target);
    }
    return from;
  }

  std::map<Id, std::vector<Id>> successors;
};

/// Adds any value that it needs at the cursor.
edit::Inst makeReturn(EntryBuilder &editor, Id type) {
  if (editor.definition(type).opcode == Op::OpTypeVoid)
    return {Op::OpReturn};
  return {.opcode = Op::OpReturnValue, .operands = {editor.compute(Op::OpUndef, type, {})}};
}

class LoopGuard {
public:
  LoopGuard(const AnalyzedShader &shader, Report &report, bool hasBarriers)
      : shader(shader), report(report), editor(report.editor), hasBarriers(hasBarriers) {
    for (const auto &[function, body] : shader.functions)
      instrument(body);
  }

private:
  Id increment(Id counter) {
    Id count = editor.add(editor.load(counter), editor.constant(1));
    editor.emit(Op::OpStore, {counter, count});
    return count;
  }

  /// Counts an iteration, and returns whether the loop must now be left.
  Id countIteration() {
    Id count = increment(report.iterations);
    return editor.test(Op::OpUGreaterThan, hasBarriers ? increment(editor.counter()) : count,
                       editor.load(report.budget));
  }

  /// Makes a branch go to `target` if `spent` holds.
  void steer(const Instruction &branch, Id target, Id spent) {
    editor.cursor = editor.positionOf(endOfBlock(branch));
    Id &choice = editor.positionOf(branch)->operands[0];
    if (branch.opcode() == Op::OpBranchConditional) {
      choice = branch.operand(1) == target
                   ? editor.test(Op::OpLogicalOr, choice, spent)
                   : editor.test(Op::OpLogicalAnd, choice,
                                 editor.compute(Op::OpLogicalNot, editor.boolType(), {spent}));
    } else if (branch.opcode() == Op::OpSwitch && branch.operands.size() > 2) {
      std::set<uint64_t> cases;
      Words literal;
      for (size_t operand = 2; operand < branch.operands.size(); operand += 2) {
        cases.insert(branch.number(operand));
        if (branch.operand(operand + 1) == target)
          literal.assign(branch.operandWords(operand).begin(), branch.operandWords(operand).end());
      }
      if (literal.empty())
        for (literal.resize(branch.operandWords(2).size()); cases.contains(literal[0]);)
          ++literal[0];
      Id type = shader.module[branch.operand(0)].type;
      choice = editor.compute(Op::OpSelect, type,
                              {spent, editor.declare(Op::OpConstant, type, literal), choice});
    }
  }

  /// Ends a header after its phis, and returns if `spent` holds. The rest becomes the block `rest`.
  void addReturn(const Instruction &merge, Id header, Id rest, Id spent, Id returnType) {
    Id check = editor.newId(), leave = editor.newId(), stay = editor.newId();
    editor.emit(Op::OpLoopMerge,
                {merge.operand(0), merge.operand(1) == header ? rest : merge.operand(1), 0});
    editor.emit(Op::OpBranch, {check});
    editor.label(check);
    editor.emit(Op::OpSelectionMerge, {stay, 0});
    editor.emit(Op::OpBranchConditional, {spent, leave, stay});
    editor.label(leave);
    editor.code.insert(editor.cursor, makeReturn(editor, returnType));
    editor.label(stay);
    editor.emit(Op::OpBranch, {rest});
    editor.label(rest);
  }

  void instrument(std::span<const Instruction> body) {
    Exits exits(shader.module, body);
    std::map<Id, Id> rests, spent;
    for (Id header : exits.returning)
      rests[header] = editor.newId();

    Id block = 0;
    const Instruction *start = nullptr;
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      if (op == Op::OpLabel) {
        block = instruction.result;
        start = &afterPrologue(instruction);
      }
      if (&instruction == start) {
        // Other rewrites may have put code before this instruction.
        editor.cursor = std::next(editor.positionOf(*(start - 1)));
        if (exits.merges.contains(block))
          spent[block] = countIteration();
        if (rests.contains(block))
          addReturn(*exits.merges[block], block, rests[block], spent[block], body.front().type);
      }
      // In code that cannot be reached, a block may come before the header of its loop.
      if (auto turn = exits.turns.find(block); instruction.spec->role == binary::Role::Terminator &&
                                               turn != exits.turns.end() &&
                                               spent.contains(turn->second.header))
        steer(instruction, turn->second.target, spent[turn->second.header]);
      editor.cursor = editor.positionOf(instruction);
      if (op == Op::OpLoopMerge && rests.contains(block))
        editor.code.erase(editor.cursor);
      for (size_t parent = 1; op == Op::OpPhi && parent < instruction.operands.size(); parent += 2)
        if (auto rest = rests.find(instruction.operand(parent)); rest != rests.end())
          editor.cursor->operands[parent] = rest->second;
    }
  }

  const AnalyzedShader &shader;
  Report &report;
  EntryBuilder &editor;
  bool hasBarriers;
};

} // namespace

bool guardUnreachable(const AnalyzedShader &shader, Report &report) {
  EntryBuilder &editor = report.editor;
  std::set<Id> reachable =
      shader.has(Op::OpUnreachable) ? findReachable(shader, Folding::None) : std::set<Id>();
  bool hasAny = false;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &label : body)
      if (reachable.contains(label.result))
        if (const Instruction &end = blockAt(shader.module, label.result).back();
            end.opcode() == Op::OpUnreachable) {
          editor.cursor = editor.positionOf(end);
          report.flagUnreachable();
          edit::Inst replacement = makeReturn(editor, body.front().type);
          *editor.cursor = std::move(replacement);
          hasAny = true;
        }
  return hasAny;
}

void guardLoops(const AnalyzedShader &shader, Report &report, bool hasBarriers) {
  LoopGuard guard(shader, report, hasBarriers);
}

} // namespace spvrt::instrument
