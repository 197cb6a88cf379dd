#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/SetVector.h"

namespace spvrt::kernel {

/// Whether `root` has a `gpu.module`, a `gpu.launch` or a `func.func` that is an entry point, and
/// no `spirv.module` that was made from it.
bool holdsKernel(mlir::ModuleOp root);

/// Whether the target of an op is OpenCL, whose kernels have parameters in place of bindings.
bool targetsOpenCl(mlir::Operation *op);

/// `symbol`, and then all in its symbol table that it names, directly or not.
llvm::SetVector<mlir::Operation *> symbolsNeededBy(mlir::Operation *symbol);

/// Replaces each `gpu.launch` by a `gpu.launch_func` of a kernel in a module of its own. Its
/// arguments are the values that the body captures and cannot compute, in the order of first use.
mlir::LogicalResult outlineLaunches(mlir::ModuleOp root);

/// Adds an OpSourceExtension, by which a module tells its host what SPIR-V has no instruction for.
void addStatement(mlir::Operation *module, llvm::StringRef text);

/// Settles how the kernels among the ops of `parent` are launched, which the lowering to SPIR-V and
/// the reference on the CPU must agree on:
///
/// - Modules of one target become one. A kernel whose name is taken gets that of its module.
/// - Each kernel has a `spirv.entry_point_abi`, and a `known_grid_size` if a launch has one.
/// - For Vulkan, each argument has a `spirv.interface_var_abi`.
/// - A memref argument has constant strides and a constant offset. Any other has become a view of
///   a flat one, whose sizes, strides and offset are further arguments.
void settleLaunches(mlir::ModuleOp parent);

} // namespace spvrt::kernel
