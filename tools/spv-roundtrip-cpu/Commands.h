#pragma once

#include "ir/passes/cpu/Passes.h"
#include "spvrt/Core.h"

namespace spvrt::cpu {

/// LLVM IR or a whole C++ program from imported MLIR, or LLVM IR from a kernel. What the CPU lacks
/// is `Unsupported`.
Result<std::string> compile(std::string_view mlir, bool toLlvm, const ScalarizeOptions &options);

/// Compiles a file of that LLVM IR and runs it on standard input. Gives the exit status.
Result<int> runWithJit(const std::string &path);

} // namespace spvrt::cpu
