#pragma once

#include "check/reduce/Edits.h"
#include "check/reduce/Symptom.h"

namespace spvrt::reduce {

/// The edits of each version that are made together.
using Step = std::array<std::vector<Edit>, 2>;

/// Instructions of each version.
using InstructionSets = std::array<std::set<uint32_t>, 2>;

/// How the code of the two inputs corresponds. Instructions are known by their origins.
///
/// A *statement* is the code up to a store, a branch or another instruction without a result that
/// both versions have. It is known by the origin of that instruction in the original.
class Counterparts {
public:
  explicit Counterparts(const Versions &inputs);

  /// The changed instructions that are left in each version.
  InstructionSets changedIn(const Versions &versions) const;
  std::set<uint32_t> statementsOf(const InstructionSets &instructions) const;

  /// The steps that do the same to both versions, each with an edit that says which are alike.
  struct Steps {
    std::vector<Step> steps;
    std::vector<Edit> leads;
  };
  Steps findCommonSteps(const Versions &versions) const;

private:
  /// By origin: the instruction of the other version that is the same and has the same operands, or
  /// else 0.
  std::array<std::vector<uint32_t>, 2> equals;
  std::array<std::vector<uint32_t>, 2> statements;
  std::array<std::vector<bool>, 2> isChanged;
};

/// Steps that need no equal code: each drops all stores to one output of both versions, or makes
/// one of their inputs zero or one.
std::vector<Step> findInterfaceSteps(const Versions &versions);

} // namespace spvrt::reduce
