#pragma once

#include "mlir/IR/Operation.h"

namespace spvrt::kernel {

/// Replaces the branches of the cf dialect under `root` by ops of scf. The flow may be irreducible.
mlir::LogicalResult structurizeBranches(mlir::Operation *root);

} // namespace spvrt::kernel
