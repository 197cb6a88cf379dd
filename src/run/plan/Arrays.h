#pragma once

#include "run/plan/Plan.h"

namespace spvrt::plan {

/// A part of a resource that users count in elements. A member that is no array has one.
struct Array {
  /// Empty for the texels of an image, and for a resource that is one array.
  std::string name;
  /// In bytes.
  uint64_t offset = 0, stride = 0;
  uint64_t count = 1;
  bool isSingle = false;
};

/// The members of a block by their offsets, or the texels of an image's first level. Of a runtime
/// array, the elements that begin within the resource's data.
std::vector<Array> arraysOf(const Resource &resource);

/// The bytes from the start of a field to the end of its last scalar.
uint64_t extentOf(const Field &field);

} // namespace spvrt::plan
