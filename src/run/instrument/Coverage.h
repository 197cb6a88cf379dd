#pragma once

#include "run/instrument/Report.h"
#include "run/plan/Profile.h"

namespace spvrt::instrument {

/// The float scalar or vector that an instruction writes as a result, or makes an integer of. All
/// NaNs look alike there. 0 if there is none, or it is a constant.
Id floatLeavingAt(const Module &module, const Instruction &instruction);

/// Numbers the places at which an instrumented copy can report that it has been.
class CoveragePoints {
public:
  using Point = plan::Coverage::Point;

  explicit CoveragePoints(const AnalyzedShader &shader);

  Point ofBlock(Id label) const { return {Point::Type::Block, blocks.at(label)}; }
  /// That of one of its blocks, where the edge is the only way out of that or into it.
  Point ofEdge(Id from, Id to) const { return edges.at({from, to}); }
  /// The OpSelect has taken its first value, or its second, in any component.
  Point ofArm(Id select, bool isFirst) const {
    return {Point::Type::Decision, selects.at(select) + !isFirst};
  }
  /// The block's OpSwitch has matched the literal that is this operand.
  Point ofCase(Id block, size_t operand) const { return cases.at({block, operand}); }
  /// The instruction's float operand had no NaN. `Always` if it has no such operand, or a NaN in it
  /// would still show later.
  Point ofNumber(const Instruction &instruction) const {
    auto found = numbers.find(&instruction);
    return found == numbers.end() ? Point() : Point{Point::Type::Number, found->second};
  }
  /// The loop has come to its continue target twice since it was entered.
  Point ofRepeat(Id header) const { return {Point::Type::Decision, loops.at(header).decision}; }

  struct Loop {
    Id merge, continueTarget;
    uint32_t decision;
  };
  /// By header.
  std::map<Id, Loop> loops;
  /// In the order of their points.
  std::vector<Id> labels;
  uint32_t decisions = 0;

private:
  std::unordered_map<Id, uint32_t> blocks, selects;
  std::map<std::pair<Id, Id>, Point> edges, cases;
  std::unordered_map<const Instruction *, uint32_t> numbers;
};

/// Sets a bit of the report for each block that is entered, from the word `firstWord` on. With
/// `marksDecisions`, a bit for each decision follows.
void markCoverage(const AnalyzedShader &shader, const CoveragePoints &points, Report &report,
                  uint32_t firstWord, bool marksDecisions);

/// The first instruction from `label` on that may be preceded by code of ours.
const Instruction &afterPrologue(const Instruction &label);

/// The instruction before which code belongs that is to run last in a terminator's block.
const Instruction &endOfBlock(const Instruction &terminator);

} // namespace spvrt::instrument
