#pragma once

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

// What lifting and lowering agree on. A lifted module is a builtin module, because `spirv.module`
// admits no op of another dialect. It has the attributes of the `spirv.module`, with a prefix.

namespace spvrt::scf {

constexpr llvm::StringLiteral kModulePrefix = "spvx.module.";
/// On a `spirv.x.exit`: the name of the terminator.
constexpr llvm::StringLiteral kExitNameAttr = "op";
/// Upstream allows no `spirv.Unreachable` in an entry block.
constexpr llvm::StringLiteral kUnreachableOp = "spirv.x.Unreachable";

/// Removes the results that lifting made and nothing uses, and turns counted loops into `scf.for`.
void tidy(mlir::spirv::FuncOp function);

/// Replaces the SCF ops under `root`, whose types must be SPIR-V's, by selections and loops.
mlir::LogicalResult lowerControlFlow(mlir::Operation *root);

} // namespace spvrt::scf
