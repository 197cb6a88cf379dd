#pragma once

#include "spvrt/Core.h"

namespace spvrt {

/// The bytes of padding at the end of a binary: one value, repeated from the end of a function on.
/// It is an error, without a place, if another module follows there.
Result<size_t> measurePadding(std::string_view bytes);

} // namespace spvrt
