#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Transforms/DialectConversion.h"

// Functions that are no kernels.

namespace spvrt::kernel {

/// Moves the functions and globals among the ops of `parent`, if it has any, into a new
/// `gpu.module`, where a `func.func` with a `spirv.entry_point_abi` is a kernel. Any other op but a
/// module is an error. Where there is a `gpu.module` already, functions are the host's, and stay.
mlir::LogicalResult gatherBareFunctions(mlir::ModuleOp parent);

/// Exports the public functions that are no entry points, and imports those that are only declared.
void addLinkage(mlir::spirv::ModuleOp module);

/// A function of SPIR-V has one result, so this makes a tuple of several.
void packResults(mlir::Operation *module);

/// Converts those tuples to structs.
void populateTupleConversion(mlir::TypeConverter &converter, mlir::RewritePatternSet &patterns,
                             mlir::ConversionTarget &target);

} // namespace spvrt::kernel
