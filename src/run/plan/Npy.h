#pragma once

#include "run/plan/Plan.h"

// NumPy's file format. An array holds the scalars of a block in the order of their declaration,
// without padding.

namespace spvrt::plan {

bool isNpy(std::string_view file);

/// The bytes of a block with the values of an array, converted to its types. With `isUnbounded` the
/// block's last member is a runtime array, which takes the values that remain. An error's message
/// is a clause about the array.
Result<Bytes> fromNpy(std::string_view file, Field block, bool isUnbounded);

/// The contents of a resource, typed and shaped by its layout or its format.
std::string toNpy(const Resource &resource, ByteSpan contents);

} // namespace spvrt::plan
