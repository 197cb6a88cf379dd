#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/Matchers.h"

// What lifting and lowering agree on. A lifted module is a builtin module, because `spirv.module`
// admits no op of another dialect. It has the attributes of the `spirv.module`, with a prefix.

namespace spvrt::scf {

constexpr llvm::StringLiteral kModulePrefix = "spvx.module.";
/// On a `spirv.x.exit`: the name of the terminator.
constexpr llvm::StringLiteral kExitNameAttr = "op";
/// Upstream allows no `spirv.Unreachable` in an entry block.
constexpr llvm::StringLiteral kUnreachableOp = "spirv.x.Unreachable";

inline bool isLifted(mlir::Operation *op) {
  return op->hasAttr((kModulePrefix + "memory_model").str());
}

/// The value of an integer constant, or of each element of a vector of equal ones.
inline std::optional<llvm::APInt> constantOf(mlir::Value value) {
  llvm::APInt bits;
  return mlir::matchPattern(value, mlir::m_ConstantInt(&bits)) ? std::optional(bits) : std::nullopt;
}

class Invariance;

/// Removes the results that lifting made and nothing uses, and turns counted loops into `scf.for`.
void tidy(mlir::spirv::FuncOp function, Invariance &invariance);

/// Replaces a loop by an `scf.for` if its `before` region holds nothing but the test of a counter.
void raiseToFor(mlir::scf::WhileOp loop, Invariance &invariance);

/// Replaces the ops of arith, math and vector that mean the same as an instruction. Others stay.
void lowerRaisedOps(mlir::spirv::ModuleOp module);

void registerUnrollPass();

/// Replaces the SCF ops under `root`, whose types must be SPIR-V's, by selections and loops.
mlir::LogicalResult lowerControlFlow(mlir::Operation *root);

} // namespace spvrt::scf
