#pragma once

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace spvrt::kernel {

/// Whether an op is neither SPIR-V nor one that `finishModule` takes care of.
bool needsConversion(mlir::Operation *op);

/// Converts the types, and every op but those of scf, in a `spirv.module` or a `gpu.module`. The
/// latter is replaced by a `spirv.module`.
mlir::LogicalResult convertOps(mlir::Operation *module, mlir::spirv::TargetEnvAttr environment);

/// Lowers the ops of scf, after which any op of another dialect is an error.
mlir::LogicalResult finishModule(mlir::spirv::ModuleOp module);

} // namespace spvrt::kernel
