#pragma once

#include "mlir/IR/Value.h"

#include <optional>

namespace spvrt::kernel {

/// The integer that `value` folds to, with the ops that it is computed from. `assume` may give a
/// number for any value on the way. The IR is left as it is.
std::optional<int64_t>
foldToInteger(mlir::Value value,
              llvm::function_ref<std::optional<int64_t>(mlir::Value)> assume = nullptr);

} // namespace spvrt::kernel
