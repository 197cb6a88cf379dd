#pragma once

#include "support/Format.h"

namespace spvrt {

/// The operand of the OpSourceExtension by which a kernel says that it keeps several elements in
/// each word of a buffer, such as `spvx.packed 0.1 main`.
inline std::string encodePacking(std::string_view setAndBinding, std::string_view entryPoint) {
  return formatted("spvx.packed {} {}", setAndBinding, entryPoint);
}

} // namespace spvrt
