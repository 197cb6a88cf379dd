#pragma once

#include "mlir/IR/Operation.h"

namespace spvrt {

/// Erases an op that nothing else uses, in linear time. `Operation::erase`, and so `OwningOpRef`,
/// visits each op again for every region around it.
inline void eraseTree(mlir::Operation *root) {
  root->dropAllReferences();
  root->walk([](mlir::Operation *op) { op->erase(); });
}

} // namespace spvrt
