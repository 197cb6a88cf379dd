#pragma once

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace spvrt::kernel {

/// Takes a kernel from upstream's patterns to a module for Vulkan or OpenCL: gives it its interface
/// and exactly the version, capabilities and memory model that it needs.
mlir::LogicalResult fitToTarget(mlir::spirv::ModuleOp module);

} // namespace spvrt::kernel
