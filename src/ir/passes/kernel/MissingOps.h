#pragma once

#include "mlir/Transforms/DialectConversion.h"

// Ops of scf, arith, math, vector and memref for which upstream has no pattern to SPIR-V.

namespace spvrt::kernel {

/// Rewrites those of `ops` that can be said in terms of ops that do convert.
void expandMissingOps(mlir::MLIRContext *context, llvm::ArrayRef<mlir::Operation *> ops);

/// Converts those that SPIR-V has an instruction for.
void populateMissingOpConversion(const mlir::TypeConverter &converter,
                                 mlir::RewritePatternSet &patterns);

} // namespace spvrt::kernel
