#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectRegistry.h"

// Transformations of everything under a root module. Each reports its errors as MLIR diagnostics,
// and is also a pass, under the name in its comment.

namespace spvrt {

/// Adds the dialects of kernels and of the SCF form: scf, gpu, arith, math, vector, memref, func,
/// index and ub.
void registerKernelDialects(mlir::DialectRegistry &registry);

/// Makes the passes below known to pipelines.
void registerPasses();

/// Makes a function known to pipelines. It may use the kernel dialects, and those of `addDialects`.
void registerAsPass(llvm::StringRef argument, llvm::StringRef description,
                    const std::function<mlir::LogicalResult(mlir::ModuleOp)> &transform,
                    void (*addDialects)(mlir::DialectRegistry &) = nullptr);

/// `spvx-protect`: guards each `spirv.module` against the known ways in which upstream's passes
/// break valid programs. The result survives bytecode and the generic form, but not custom text.
void protect(mlir::ModuleOp root);

/// `spvx-unprotect`: removes those guards, and brings the IR into a form that survives printing.
void unprotect(mlir::ModuleOp root);

/// `spvx-lift-to-scf`: replaces each `spirv.module` by a builtin module whose functions have no
/// branch, and whose variables are values where possible.
mlir::LogicalResult liftToScf(mlir::ModuleOp root);

/// `spvx-lower-to-spirv`: replaces each lifted module and each `gpu.module` by a `spirv.module`.
mlir::LogicalResult lowerToSpirv(mlir::ModuleOp root);

} // namespace spvrt
