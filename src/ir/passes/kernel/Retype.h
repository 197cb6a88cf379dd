#pragma once

#include "mlir/IR/Operation.h"

namespace spvrt::kernel {

/// Gives every value, function and global under `root` the type that `change` makes of its own,
/// and erases the unrealized casts that then change nothing. The caller sees to it that the ops
/// take the new types.
void retype(mlir::Operation *root, llvm::function_ref<mlir::Type(mlir::Type)> change);

/// An unrealized cast to the type that `value` is going to have.
mlir::Value castUntilRetyped(mlir::OpBuilder &builder, mlir::Value value, mlir::Type type);

/// The types of an op's operands, results and block arguments, and those in its signature.
llvm::SmallVector<mlir::Type> typesOf(mlir::Operation *op);

/// The ops of these kinds under `root`, inner ones first, so that a loop over them may erase them.
template <typename Op = mlir::Operation *>
llvm::SmallVector<Op> collect(mlir::Operation *root) {
  llvm::SmallVector<Op> ops;
  root->walk([&](Op op) { ops.push_back(op); });
  return ops;
}

} // namespace spvrt::kernel
