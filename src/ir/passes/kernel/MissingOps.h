#pragma once

#include "mlir/Transforms/DialectConversion.h"

// Ops of scf, arith, math, vector and memref for which upstream has no pattern to SPIR-V, or one
// that gives wrong results.

namespace spvrt::kernel {

constexpr unsigned kIndexWidth = 32;

/// Rewrites those of `ops` that can be said in terms of ops that do convert, and erases those that
/// are unused and have no effect.
void expandMissingOps(mlir::MLIRContext *context, llvm::ArrayRef<mlir::Operation *> ops);

/// Converts those that SPIR-V has an instruction for, and numbers of the widths that it or the
/// target of `module` lacks.
void populateMissingOpConversion(mlir::Operation *module, mlir::TypeConverter &converter,
                                 mlir::RewritePatternSet &patterns);

} // namespace spvrt::kernel
