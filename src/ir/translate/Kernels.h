#pragma once

#include <string_view>

namespace spvrt {

/// Whether MLIR text or bytecode has a `gpu.module` that `exportModule` would lower.
bool holdsKernel(std::string_view mlir);

} // namespace spvrt
