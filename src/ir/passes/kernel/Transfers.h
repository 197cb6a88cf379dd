#pragma once

#include "mlir/IR/PatternMatch.h"

namespace spvrt::kernel {

/// Takes apart the vector ops that reach memory, make masks, reduce, regroup bits, or compute on
/// wide vectors. Upstream would cast a pointer for a load or a store, which Vulkan does not allow,
/// and knows no masks.
void populateTransferExpansions(mlir::RewritePatternSet &patterns);

} // namespace spvrt::kernel
