#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace spvrt::kernel {

/// Whether `root` has a `gpu.module`, and no `spirv.module` that was made from it.
bool holdsKernel(mlir::ModuleOp root);

/// Settles how the kernels among the ops of `parent` are launched, which the lowering to SPIR-V and
/// the reference on the CPU must agree on:
///
/// - Modules of one target become one. A kernel whose name is taken gets that of its module.
/// - Each kernel has a `spirv.entry_point_abi`, and a `known_grid_size` if a launch has one.
/// - Each argument has a `spirv.interface_var_abi`.
/// - A memref argument has constant strides and a constant offset. Any other has become a view of
///   a flat one, whose sizes, strides and offset are further arguments.
void settleLaunches(mlir::ModuleOp parent);

} // namespace spvrt::kernel
