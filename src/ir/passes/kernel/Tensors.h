#pragma once

#include "mlir/IR/Operation.h"

namespace spvrt::kernel {

/// Replaces each tensor in a `gpu.module` by a vector of its elements in row-major order. A
/// constant that is indexed dynamically becomes a constant `memref.global`.
mlir::LogicalResult replaceTensors(mlir::Operation *module);

} // namespace spvrt::kernel
