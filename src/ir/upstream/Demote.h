#pragma once

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace spvrt::upstream {

/// Passes through variables what block arguments and the results of regions carry, where a variable
/// can hold it. Upstream's serializer writes invalid phis for many uses of those.
void demoteToVariables(mlir::spirv::FuncOp function);

} // namespace spvrt::upstream
