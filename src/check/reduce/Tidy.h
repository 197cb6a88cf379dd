#pragma once

#include "spvrt/Core.h"

namespace spvrt::edit {
class Editor;
} // namespace spvrt::edit

namespace spvrt::reduce {

/// A module that knows where its code comes from.
struct Traced {
  /// One that is its own origin.
  explicit Traced(Words given);
  Traced(Words words, std::vector<uint32_t> origins)
      : words(std::move(words)), origins(std::move(origins)) {}

  /// What an editor of this module has made of it.
  Traced after(const edit::Editor &editor) const;
  /// Of the instruction with this number, counted from 1. 0 for 0.
  uint32_t originOf(uint32_t number) const { return number == 0 ? 0 : origins[number - 1]; }
  /// The instructions in functions that have an origin.
  size_t codeSize() const;

  Words words;
  /// For each instruction in a function, its number in the first module, counted from 1. 0 for one
  /// that was added, and for declarations.
  std::vector<uint32_t> origins;
};

/// What is done to each module before it is tried. Neither need keep its meaning.
struct Tidying {
  /// Each OpUndef becomes a zero, so that spirv-reduce brings in no undefined value.
  bool definesUndefined = true;
  /// All is removed that no effect depends on, which would take spirv-reduce a try for each piece.
  bool removesDead = true;
  /// Names count as dead too.
  bool removesNames = true;
  /// So do the variables that only an entry point lists.
  bool removesUnusedInterface = false;
};

/// Ids are numbered in order, so modules that differ only in dead code come out the same. A module
/// that cannot be parsed comes out as it is.
Traced tidy(const Traced &module, Tidying how);

size_t countInstructions(WordSpan words);

/// The module with one number of a workgroup's size halved or set to 1, in each possible way.
std::vector<Words> withSmallerWorkgroups(WordSpan words);

} // namespace spvrt::reduce
