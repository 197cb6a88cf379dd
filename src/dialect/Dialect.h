#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace spvrt {

/// Adds upstream's `spirv` dialect, and short aliases for its structs when they are printed.
void registerDialects(mlir::DialectRegistry &registry);

} // namespace spvrt
