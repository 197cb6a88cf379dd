#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class Module;
} // namespace llvm

// The reference for a `gpu.module` kernel. Upstream's conversions take it to LLVM, so it shares no
// op's meaning with the lowering to SPIR-V. The steps are in their order; errors are diagnostics.

namespace spvrt::cpu {

/// Leaves under `root` only `spvSetUp`, `spvMain` and what they need. The latter is one invocation
/// of the kernel `name`, or of the first. Its memrefs lie at the runtime's portable addresses.
mlir::LogicalResult extractKernel(mlir::ModuleOp root, llvm::StringRef name);

/// Makes each result that arith leaves undefined a value from the runtime, drops the flags that
/// would let LLVM choose others, and replaces the ops that upstream's conversions get wrong.
void defineResults(mlir::ModuleOp root);

/// To the LLVM dialect, with the 32-bit `index` that kernels have.
mlir::LogicalResult convertWithUpstream(mlir::ModuleOp root);

/// Sends each access to memory through the runtime, which checks it and looks for races.
void checkAccesses(llvm::Module &module);

// What the code calls, besides the functions of run/cpu/Runtime.h.

void spvFetch(unsigned char *into, const unsigned char *from, uint64_t size);
void spvCommit(const unsigned char *from, unsigned char *into, uint64_t size);
/// The bits of `value` as an f16 or an f32. `mode` is one of arith's rounding modes.
uint64_t spvRound(double value, uint32_t width, uint32_t mode);

} // namespace spvrt::cpu
