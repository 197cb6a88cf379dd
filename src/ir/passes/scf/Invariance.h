#pragma once

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

// What gives the same value on every trip of a loop.

namespace spvrt::scf {

class Invariance {
public:
  /// Whether an op loads data that nothing can write while the shader runs.
  bool loadsReadOnly(mlir::Operation *op);

  /// Whether it does so at a place that is sure to exist, so that it may run where it did not.
  bool isSafeToHoist(mlir::Operation *op);

  /// Whether a value is fixed for the whole dispatch by constants, specialization constants and the
  /// built-in sizes alone, and made of them by sums and products.
  bool isSizeOfDispatch(mlir::Value value);

  /// Whether an op in `loop` has no effect, and gives the same result whenever its operands are the
  /// same.
  bool repeats(mlir::Operation *op, mlir::Operation *loop);

private:
  /// The global variable that a load reads from, if it is a plain load at a known place.
  mlir::spirv::GlobalVariableOp variableOf(mlir::Operation *op);

  mlir::SymbolTableCollection symbols;
};

/// Moves the op that defines `value`, and those that it needs, from inside `loop` to just before
/// it.
void hoistWithOperands(mlir::Value value, mlir::Operation *loop);

} // namespace spvrt::scf
