#pragma once

#include "mlir/IR/Operation.h"

// What is known of the values of a kernel in scf, arith and memref.

namespace spvrt::kernel {

/// An operand of an op of scf or of its terminators, and the argument or result that it becomes.
struct Flow {
  mlir::OpOperand *from;
  mlir::Value to;
};

/// Empty for any op but `scf.for`, `scf.while`, `scf.if` and `scf.index_switch`.
llvm::SmallVector<Flow> flowsOf(mlir::Operation *op);

/// The op of which a value is a result or an argument.
mlir::Operation *ownerOf(mlir::Value value);

/// Whether the lanes of a subgroup are known to have the same value.
bool isUniform(mlir::Value value);

/// Whether an op lies in a kernel, where all lanes of a subgroup are known to come to it together.
bool isReachedUniformly(mlir::Operation *op);

/// A power of two, at most 1024, that is known to divide an index.
int64_t alignmentOf(mlir::Value index);

} // namespace spvrt::kernel
