#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace spvrt {

/// Adds upstream's `spirv` dialect, and short aliases for its structs when they are printed.
void registerDialects(mlir::DialectRegistry &registry);

/// Also registers the `spirv.x.*` ops, so that they are verified and passes know their effects.
/// Translation needs none of this: the dialect allows unknown ops.
void registerExtensionOps(mlir::DialectRegistry &registry);

} // namespace spvrt
