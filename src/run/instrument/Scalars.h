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
std::vector<ScalarPart> scalarsOf(const Module &module, Id type, bool isPacked);

uint32_t countScalars(const Module &module, Id type);
/// Those of the members of a struct that come before `member`.
uint32_t countScalarsBefore(const Module &module, Id structType, uint32_t member);

/// Adds code that mixes some scalars of `value` into one word.
Id hashOf(EntryBuilder &editor, Id value, std::span<const ScalarPart> parts);

} // namespace spvrt::instrument
