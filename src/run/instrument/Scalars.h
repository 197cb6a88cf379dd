#pragma once

#include "run/harness/EntryBuilder.h"

// A value in memory as its scalars. With `isPacked`, for memory that has no explicit layout,
// offsets count scalars and not bytes.

namespace spvrt::instrument {

using namespace harness;

struct ScalarPart {
  Id type;
  Scalar scalar;
  uint32_t offset;
  /// The indices that lead to it.
  Words path;
};

/// The first 16 numbers and booleans of a type. Matrices with a layout are left out.
std::vector<ScalarPart> scalarsOf(const Index &index, Id type, bool isPacked);

uint32_t countScalars(const Index &index, Id type);
uint32_t offsetOfMember(const Index &index, Id structType, uint32_t member, bool isPacked);
/// The bytes from the start of a value with an explicit layout to its end.
uint32_t extentOf(const Index &index, Id type, uint32_t matrixStride, bool isRowMajor);

/// Adds code that mixes some scalars of `value` into one word.
Id hashOf(EntryBuilder &editor, Id value, std::span<const ScalarPart> parts);

} // namespace spvrt::instrument
