#pragma once

#include "spvrt/Core.h"

namespace spvrt::reduce {

/// What is done to each module before it is tried. Neither need keep its meaning.
struct Tidying {
  /// Each OpUndef becomes a zero, so that spirv-reduce brings in no undefined value.
  bool definesUndefined = true;
  /// All is removed that no effect depends on, which would take spirv-reduce a try for each piece.
  bool removesDead = true;
  /// Names count as dead too.
  bool removesNames = true;
};

/// Ids are numbered in order, so modules that differ only in dead code come out the same. A module
/// that cannot be parsed comes out as it is.
Words tidy(WordSpan words, Tidying how);

size_t countInstructions(WordSpan words);

/// The numbers of the instructions that `cut` can take: values, stores and calls in functions.
std::vector<size_t> findCuts(WordSpan words);

/// The module without these instructions. Those that have a value become OpUndef.
Words cut(WordSpan words, std::span<const size_t> instructions);

/// The module with one number of a workgroup's size halved or set to 1, in each possible way.
std::vector<Words> withSmallerWorkgroups(WordSpan words);

} // namespace spvrt::reduce
