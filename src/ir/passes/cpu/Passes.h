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
  /// What becomes of bare `spirv.func` ops, and of a `spirv.module` without entry points.
  enum class Bare : uint8_t {
    Refused,
    /// Each function keeps its name, and takes and gives scalars.
    Scalarized,
    /// Each keeps its signature too, and the ops that upstream converts to LLVM as they are.
    Expanded
  } bare = Bare::Refused;
};

/// `spvx-scalarize`: replaces the `spirv.module` under `root` by functions on scalars, in func,
/// arith and scf. No op in them has undefined behaviour.
mlir::LogicalResult scalarize(mlir::ModuleOp root, const ScalarizeOptions &options = {});

/// `spvx-to-llvm`: to the LLVM dialect, from func, arith and scf, from a `spirv.module`, or from
/// bare `spirv.func` ops.
mlir::LogicalResult lowerToLlvm(mlir::ModuleOp root);

/// `spvx-to-emitc`: to EmitC, from the same. Integers become unsigned, so that they wrap. Code
/// that is not standalone leaves the headers and the external functions to whoever includes it.
mlir::LogicalResult lowerToEmitC(mlir::ModuleOp root, bool isStandalone);

/// The last step of that, which declares the functions and erases those without a body.
void addCppPrologue(mlir::ModuleOp root, bool isStandalone);

/// On the declaration of a function of the C library.
constexpr llvm::StringLiteral kLibmAttr = "spvx.libm";

void registerCpuPasses();

} // namespace spvrt
