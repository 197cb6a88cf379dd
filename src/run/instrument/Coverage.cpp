#include "run/instrument/Coverage.h"

#include "run/harness/Reachable.h"

namespace spvrt::instrument {
namespace {

using Point = CoveragePoints::Point;

class Marker {
public:
  Marker(const Module &module, const CoveragePoints &points, Report &report, uint32_t firstWord)
      : module(module), points(points), report(report), editor(report.editor),
        firstWord(firstWord) {}

  void markBlock(Id label) {
    // Other rewrites may have put code before the first instruction after the prologue.
    editor.cursor = std::next(editor.positionOf(*(&afterPrologue(module[label]) - 1)));
    mark(points.ofBlock(label), 0);
  }

  void markDecisions(Id label) {
    std::span<const Instruction> block = blockAt(module, label);
    for (const Instruction &select : block)
      if (select.opcode() == Op::OpSelect) {
        editor.cursor = editor.positionOf(select);
        Id condition = select.operand(0);
        bool isVector = module[module[condition].type].opcode() == Op::OpTypeVector;
        auto reduce = [&](Op op) {
          return isVector ? editor.compute(op, editor.boolType(), {condition}) : condition;
        };
        mark(points.ofArm(select.result, true), reduce(Op::OpAny));
        mark(points.ofArm(select.result, false), negate(reduce(Op::OpAll)));
      }
    for (const Instruction &instruction : block)
      if (Point point = points.ofNumber(instruction); point.type == Point::Type::Number) {
        editor.cursor = editor.positionOf(instruction);
        mark(point, negate(hasNan(floatLeavingAt(module, instruction))));
      }
    editor.cursor = editor.positionOf(endOfBlock(block.back()));
    const Instruction &branch = block.back();
    for (size_t operand = 2; branch.opcode() == Op::OpSwitch && operand < branch.operands.size();
         operand += 2)
      if (Point own = points.ofCase(label, operand);
          own != points.ofEdge(label, branch.operand(operand + 1)))
        mark(own, matches(branch, operand));
    for (Id target : successorsOf(module, block.back(), Folding::None))
      if (Point edge = points.ofEdge(label, target); edge.type == Point::Type::Decision)
        mark(edge, goesTo(block.back(), target));
    // A back edge comes from the header, or from a block after it.
    for (Id target : successorsOf(module, block.back(), Folding::None))
      if (points.loops.contains(target) && &module[label] < &module[target])
        editor.emit(Op::OpStore, {hasContinued(target), editor.constant(0)});
  }

  void markRepeat(Id header, Id continueTarget) {
    editor.cursor = editor.positionOf(endOfBlock(blockAt(module, continueTarget).back()));
    mark(points.ofRepeat(header),
         editor.test(Op::OpINotEqual, editor.load(hasContinued(header)), editor.constant(0)));
    editor.emit(Op::OpStore, {hasContinued(header), editor.constant(1)});
  }

private:
  Id hasContinued(Id header) {
    Id &flag = loopFlags[header];
    return flag = flag ? flag : editor.counter();
  }

  Id negate(Id condition) {
    return editor.compute(Op::OpLogicalNot, editor.boolType(), {condition});
  }

  Id goesTo(const Instruction &branch, Id target) {
    Id choice = branch.operand(0);
    bool isFirst = branch.operand(1) == target;
    if (branch.opcode() == Op::OpBranchConditional)
      return isFirst ? choice : negate(choice);
    // The default is taken unless a case goes elsewhere.
    Id any = editor.declare(Op::OpConstantFalse, editor.boolType(), {});
    for (size_t operand = 2; operand < branch.operands.size(); operand += 2)
      if ((branch.operand(operand + 1) == target) != isFirst)
        any = editor.test(Op::OpLogicalOr, any, matches(branch, operand));
    return isFirst ? negate(any) : any;
  }

  Id matches(const Instruction &branch, size_t operand) {
    WordSpan literal = branch.operandWords(operand);
    Id selector = branch.operand(0);
    return editor.test(
        Op::OpIEqual, selector,
        editor.declare(Op::OpConstant, module[selector].type, {literal.begin(), literal.end()}));
  }

  /// By the bits, since a driver may take OpIsNan to be false.
  Id hasNan(Id value) {
    Id type = module[value].type;
    uint32_t count = module.component(type) == type ? 1 : module.length(type);
    Id wide = editor.type(plan::kFloat32, count);
    if (wide != type)
      value = editor.compute(Op::OpFConvert, wide, {value});
    Id bits = editor.compute(Op::OpBitcast, editor.type(plan::kUint32, count), {value}), any = 0;
    for (uint32_t at = 0; at < count; ++at) {
      Id own = count == 1 ? bits : editor.apply(Op::OpCompositeExtract, bits, at);
      Id isNan = editor.test(Op::OpUGreaterThan,
                             editor.apply(Op::OpBitwiseAnd, own, editor.constant(0x7FFFFFFF)),
                             editor.constant(0x7F800000));
      any = any ? editor.test(Op::OpLogicalOr, any, isNan) : isNan;
    }
    return any;
  }

  /// `condition` is 0 for always.
  void mark(Point point, Id condition) {
    uint32_t number = point.index + (point.type == Point::Type::Block ? 0 : points.labels.size());
    Id &marks = words[number / 32];
    if (!marks)
      marks = report.merged(Op::OpAtomicOr, firstWord + number / 32);
    Id bit = editor.constant(1U << number % 32);
    if (condition)
      bit = editor.select(condition, bit, editor.constant(0));
    editor.emit(Op::OpStore, {marks, editor.apply(Op::OpBitwiseOr, editor.load(marks), bit)});
  }

  const Module &module;
  const CoveragePoints &points;
  Report &report;
  EntryBuilder &editor;
  uint32_t firstWord;
  /// The private word for every 32 points.
  std::map<uint32_t, Id> words;
  std::map<Id, Id> loopFlags;
};

} // namespace

Id floatLeavingAt(const Module &module, const Instruction &instruction) {
  using enum spv::StorageClass;
  auto isFloat = [&](Id type) { return type && module.scalar(module.component(type)).isFloat(); };
  Op op = instruction.opcode();
  Id value = 0;
  if (op == Op::OpStore) {
    auto storage = module.storage(instruction.operand(0));
    bool isResult = storage != Function && storage != Private && storage != Workgroup;
    value = isResult ? instruction.operand(1) : 0;
  } else if (op == Op::OpImageWrite || instruction.has(Trait::Packs)) {
    value = instruction.operand(2);
  } else if (op == Op::OpBitcast || op == Op::OpConvertFToU || op == Op::OpConvertFToS) {
    value = isFloat(instruction.type) ? 0 : instruction.operand(0);
  }
  return value && isFloat(module[value].type) &&
                 module[module[value].type].opcode() != Op::OpTypeMatrix &&
                 module[value].spec->role != binary::Role::Constant
             ? value
             : 0;
}

CoveragePoints::CoveragePoints(const AnalyzedShader &shader) {
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body)
      if (instruction.opcode() == Op::OpLabel) {
        blocks[instruction.result] = labels.size();
        labels.push_back(instruction.result);
      } else if (instruction.opcode() == Op::OpSelect) {
        selects[instruction.result] = std::exchange(decisions, decisions + 2);
      } else if (instruction.opcode() == Op::OpLoopMerge) {
        loops[labels.back()] = {instruction.operand(0), instruction.operand(1), decisions++};
      } else if (floatLeavingAt(shader.module, instruction)) {
        numbers[&instruction] = decisions++;
      }
  std::unordered_map<Id, uint32_t> exits, entries;
  for (Id label : labels)
    for (Id target :
         successorsOf(shader.module, blockAt(shader.module, label).back(), Folding::None)) {
      edges[{label, target}];
      ++exits[label];
      ++entries[target];
    }
  for (auto &[edge, point] : edges)
    point = exits[edge.first] == 1      ? ofBlock(edge.first)
            : entries[edge.second] == 1 ? ofBlock(edge.second)
                                        : Point{Point::Type::Decision, decisions++};
  for (Id label : labels) {
    const Instruction &branch = blockAt(shader.module, label).back();
    std::map<Id, uint32_t> sharers;
    for (size_t operand = 1; branch.opcode() == Op::OpSwitch && operand < branch.operands.size();
         operand += 2)
      ++sharers[branch.operand(operand)];
    for (size_t operand = 2; !sharers.empty() && operand < branch.operands.size(); operand += 2)
      cases[{label, operand}] = sharers[branch.operand(operand + 1)] == 1
                                    ? ofEdge(label, branch.operand(operand + 1))
                                    : Point{Point::Type::Decision, decisions++};
  }
}

void markCoverage(const AnalyzedShader &shader, const CoveragePoints &points, Report &report,
                  uint32_t firstWord, bool marksDecisions) {
  Marker marker(shader.module, points, report, firstWord);
  for (const auto &[header, loop] : points.loops)
    if (marksDecisions)
      marker.markRepeat(header, loop.continueTarget);
  for (Id label : points.labels) {
    marker.markBlock(label);
    if (marksDecisions)
      marker.markDecisions(label);
  }
}

const Instruction &afterPrologue(const Instruction &label) {
  const Instruction *start = &label + 1;
  for (const Instruction *at = start; at->spec->role != binary::Role::Terminator; ++at)
    if (at->opcode() == Op::OpPhi || at->has(Trait::Variable))
      start = at + 1;
  return *start;
}

const Instruction &endOfBlock(const Instruction &terminator) {
  const Instruction &before = *(&terminator - 1);
  bool isHeader = before.opcode() == Op::OpLoopMerge || before.opcode() == Op::OpSelectionMerge;
  return *(&terminator - isHeader);
}

} // namespace spvrt::instrument
