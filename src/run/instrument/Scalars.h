#pragma once

#include "run/harness/EntryBuilder.h"

// A value in memory as its scalars.

namespace spvrt::instrument {

using namespace harness;

struct ScalarPart {
  Id type;
  Scalar scalar;
  uint32_t offset;
  /// The indices that lead to it.
  Words path;
};

/// The first 16 numbers of a type. In a buffer, they have offsets, and matrices are left out.
std::vector<ScalarPart> scalarsOf(const Module &module, Id type, bool isInBuffer = true);

/// Adds code that mixes some scalars of `value` into one word.
Id hashOf(EntryBuilder &editor, Id value, std::span<const ScalarPart> parts);

} // namespace spvrt::instrument
