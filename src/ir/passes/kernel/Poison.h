#pragma once

#include "ir/passes/kernel/Term.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "mlir/Transforms/DialectConversion.h"

// The flags of arith that make a result poison: `nsw`, `nuw` and `exact`.

namespace spvrt::kernel {

/// Removes the flags of `op`, and builds before it the condition under which they made its result
/// poison. Nothing if it had none.
std::optional<Term> takePoisonFlags(mlir::Operation *op, mlir::ImplicitLocOpBuilder &builder);

/// Keeps the meaning of the flags under `root`, so that the checks see a pass that adds one. A flag
/// becomes a decoration where SPIR-V has one and `target` allows it, and else a selection of
/// `spirv.Undef`. The decorations wait on the ops of arith.
void preservePoisonFlags(mlir::Operation *root, mlir::spirv::VerCapExtAttr target);

/// Removes the flags that expansions have added since.
void dropPoisonFlags(mlir::Operation *op);

/// Hands the decorations of an op of arith on to its instruction.
void copyWrapDecorations(mlir::Operation *from, mlir::Operation *to);
bool hasWrapDecoration(mlir::Operation *op);

/// Converts the ops that have such decorations, and the types of those undefined values.
void populateWrapConversion(const mlir::TypeConverter &converter,
                            mlir::RewritePatternSet &patterns);

} // namespace spvrt::kernel
