#pragma once

#include "support/Result.h"
#include "support/Words.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace spvrt {

/// Translates a SPIR-V binary to a `spirv.module` in which selections and loops are regions.
///
/// A valid binary gives a module that verifies. An invalid one gives an error that names the place,
/// or a module that may not verify; this function runs neither spirv-val nor MLIR's verifier.
Result<mlir::OwningOpRef<mlir::spirv::ModuleOp>> deserialize(WordSpan words,
                                                             mlir::MLIRContext &context);

} // namespace spvrt
