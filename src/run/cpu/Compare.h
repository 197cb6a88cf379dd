#pragma once

#include "run/cpu/Executor.h"
#include "spvrt/Run.h"

namespace spvrt::cpu {

struct Opinion {
  run::Verdict verdict;
  /// The LLVM IR or C++, if it came to that.
  std::string code;
};

/// What the CPU runs.
struct Source {
  std::string_view mlir;
  Path path = Path::Llvm;
  /// It is the kernel that the original was lowered from, and not the original imported. Lowering
  /// goes wrong on extreme values above all, so those are tried too.
  bool isKernel = false;
};

/// Does the CPU, running `source`, give the bits that the device gives for `original`? Both get the
/// same plans. A difference fails only if nothing that Vulkan leaves open can explain it.
///
/// With an `obstacle` the device is not asked, and that is the verdict if the code compiles.
Result<Opinion> compareWithDevice(WordSpan original, const Source &source, run::Session &session,
                                  const run::Options &options,
                                  const std::optional<Verdict> &obstacle);

} // namespace spvrt::cpu
