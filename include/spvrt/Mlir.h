#pragma once

#include "spvrt/Core.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/OwningOpRef.h"

// The translator and the passes, for callers that have an MLIR context of their own.

namespace spvrt {

/// Adds upstream's `spirv` dialect, and short aliases for its structs when they are printed.
void registerDialects(mlir::DialectRegistry &registry);

/// Also registers the `spirv.x.*` ops, so that they are verified and passes know their effects.
/// Translation needs none of this: the dialect allows unknown ops.
void registerExtensionOps(mlir::DialectRegistry &registry);

/// Translates a SPIR-V binary to a `spirv.module` in which selections and loops are regions.
///
/// A valid binary gives a module that verifies. An invalid one gives an error that names the place,
/// or a module that may not verify; this function runs neither spirv-val nor MLIR's verifier.
Result<mlir::OwningOpRef<mlir::spirv::ModuleOp>> deserialize(WordSpan words,
                                                             mlir::MLIRContext &context);

/// Translates a `spirv.module`, imported or written by others, to a SPIR-V binary.
///
/// The module must verify, and is left as it is. What cannot be expressed is an error at its
/// location. The result is not validated. `origins` gets the op that each instruction is for.
Result<Words> serialize(mlir::spirv::ModuleOp module,
                        std::vector<mlir::Operation *> *origins = nullptr);

// The rest transforms everything under a root module. Each transformation reports its errors as
// MLIR diagnostics, and is also a pass, under the name in its comment.

/// Adds the dialects of kernels and of the SCF form: scf, cf, affine, gpu, arith, math, vector,
/// tensor, memref, func, index and ub.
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
/// branch, and whose variables are values, within the limits that docs/passes.md gives.
mlir::LogicalResult liftToScf(mlir::ModuleOp root);

/// `spvx-raise`: in lifted modules, replaces SPIR-V ops by those of arith, math and vector that
/// mean the same, and moves loads of memory that nothing can write out of loops.
void raiseOps(mlir::ModuleOp root);

/// `spvx-lower-to-spirv`: makes a `spirv.module` of each lifted module, of each `gpu.module` and
/// `gpu.launch`, and of the functions of a module that has no kernel.
mlir::LogicalResult lowerToSpirv(mlir::ModuleOp root);

} // namespace spvrt
