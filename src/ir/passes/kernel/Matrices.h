#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"

namespace spvrt::kernel {

/// Turns each `vector.contract` of a kernel, with all vectors that flow to it and from it, into the
/// matrix ops of the gpu dialect, provided that the target lists the multiplication and that all
/// lanes of a subgroup are known to compute the same. Any other stays as it is.
void formMatrices(mlir::gpu::GPUFuncOp kernel, mlir::spirv::TargetEnvAttr target);

} // namespace spvrt::kernel
