#pragma once

#include "run/harness/AnalyzedShader.h"
#include "run/plan/ChangedCode.h"

#include <functional>

// What one version of a module does that another does not. Instructions are counted from 1.

namespace spvrt::changes {

using model::Id;
using model::Instruction;
using model::Module;
using model::Trait;
using spv::Op;

/// A hash for each instruction of a module that depends on neither ids nor names. An operand counts
/// only by what it is: a constant by its value, and a result by its type. 0 for an instruction that
/// is not code, such as a declaration.
std::vector<uint64_t> hashInstructions(const Module &index);

/// How the code of two versions corresponds. Each list is in the order of its module.
struct Changes {
  /// For each version, the instructions that have no equal in the other, or whose equal has other
  /// operands. One that merely uses the result of such an instruction is not among them.
  std::array<std::vector<size_t>, 2> changed;
  /// Those that do. Nothing says that they use the same value as their equals.
  std::array<std::vector<size_t>, 2> users;
  /// The changed stores of the first version that write to the same place as their equals.
  std::set<size_t> storesInPlace;
  /// The variables of the first version that the second has too.
  std::set<Id> keptVariables;
  /// For an instruction of the first version, the one that takes its place in the second.
  std::map<size_t, size_t> partners;
};

/// A module to compare.
struct Side {
  const Module &index;
  /// The function to start from. 0 for all entry points.
  Id entry = 0;
  /// A hash of an instruction's source text, which helps to tell like instructions apart.
  std::function<uint64_t(size_t instruction)> hashText;
};

/// The code decides, and not the text: a changed macro counts where it is used, and a new name or
/// comment does not count.
Changes findChanges(const Side &first, const Side &second);

/// The same with no source text. The names of variables tell like accesses apart, if both have any.
Changes findChangesByNames(const Module &first, Id firstEntry, const Module &second,
                           Id secondEntry);

/// The code of `shader` by the points of its instrumented copy, and what `other` lacks of it. Code
/// that constants keep from running, and values that nothing uses, are not changed code.
plan::ChangedCode findChangedCode(const harness::AnalyzedShader &shader,
                                  const harness::AnalyzedShader &other);

} // namespace spvrt::changes
