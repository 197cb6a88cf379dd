#pragma once

#include "ir/passes/kernel/Term.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/PatternMatch.h"

namespace spvrt::kernel {

/// Takes apart the vector ops that reach memory, make masks, reduce, regroup bits, or compute on
/// wide vectors. Upstream would cast a pointer for a load or a store, which Vulkan does not allow,
/// and knows no masks.
void populateTransferExpansions(mlir::RewritePatternSet &patterns);

/// What a reduction of no elements gives, in the type of `model`.
Term neutralOf(mlir::vector::CombiningKind kind, Term model);

/// Extends the factors of a contraction to the type of its result, as upstream's lowering needs.
mlir::LogicalResult extendContraction(mlir::vector::ContractionOp op,
                                      mlir::PatternRewriter &rewriter);

} // namespace spvrt::kernel
