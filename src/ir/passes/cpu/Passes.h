#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <map>

// Compute shaders for the CPU. Both ways share one lowering, so they agree on what each instruction
// means. The code calls the functions of run/cpu/Runtime.h. Errors are MLIR diagnostics.

namespace spvrt {

struct ScalarizeOptions {
  /// Empty for the first compute entry point.
  std::string entryPoint;
  /// The bits of specialization constants, by SpecId.
  std::map<uint32_t, uint64_t> specializations;
};

/// `spvx-scalarize`: replaces the `spirv.module` under `root` by functions on scalars, in func,
/// arith and scf. No op in them has undefined behaviour.
mlir::LogicalResult scalarize(mlir::ModuleOp root, const ScalarizeOptions &options = {});

/// `spvx-to-llvm`: to the LLVM dialect, from scalar functions or from a `spirv.module`.
mlir::LogicalResult lowerToLlvm(mlir::ModuleOp root);

/// `spvx-to-emitc`: to EmitC, from the same. Integers become unsigned, so that they wrap.
mlir::LogicalResult lowerToEmitC(mlir::ModuleOp root);

void registerCpuPasses();

} // namespace spvrt
