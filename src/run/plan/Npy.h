#pragma once

#include "run/plan/Plan.h"

// NumPy's file format. An array holds the scalars of a block in the order of their declaration,
// without padding.

namespace spvrt::plan {

bool isNpy(std::string_view file);

/// What a file is instead, as a clause, if it is surely neither a .npy file nor raw bytes. Else
/// null. A `suffix` such as `.npz` tells more than the contents alone.
const char *findOtherFormat(std::string_view file, std::string_view suffix = {});

struct Converted {
  Bytes bytes;
  /// Each number has the width and the kind, float or integer, that it had in the array.
  bool keepsTypes = true;
};

/// The bytes of a block with the values of an array, converted to its types. With `isUnbounded` the
/// block's last member is a runtime array, which takes the values that remain. An error's message
/// is a clause about the array.
Result<Converted> fromNpy(std::string_view file, Field block, bool isUnbounded);

/// The contents of a resource, typed and shaped by its layout or its format.
std::string toNpy(const Resource &resource, ByteSpan contents);

} // namespace spvrt::plan
