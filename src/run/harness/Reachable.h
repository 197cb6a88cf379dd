#pragma once

#include "run/harness/AnalyzedShader.h"

namespace spvrt::harness {

/// Which constants decide a branch.
enum class Folding : uint8_t { None, Literals, Specialized };

/// The value of a scalar, if it is such a constant.
std::optional<uint64_t> foldedValue(const Module &module, Id id, Folding folding);

/// The blocks that a terminator can go to.
std::set<Id> successorsOf(const Module &module, const Instruction &terminator, Folding folding);

/// The instructions of a block, from its label to its terminator.
std::span<const Instruction> blockAt(const Module &module, Id label);

/// The labels of the blocks that the entry point can reach, through branches and calls.
std::set<Id> findReachable(const AnalyzedShader &shader, Folding folding);

} // namespace spvrt::harness
