#pragma once

#include "support/Result.h"
#include "support/Words.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace spvrt {

/// Translates a `spirv.module`, imported or written by others, to a SPIR-V binary.
///
/// The module must verify, and is left as it is. What cannot be expressed is an error at its
/// location. The result is not validated.
Result<Words> serialize(mlir::spirv::ModuleOp module);

} // namespace spvrt
