#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace spvrt::cpu {

constexpr unsigned kIndexWidth = 64;

/// Leaves only ops of arith that C++ has an operator for. An integer of a width that C++ lacks can
/// then be kept in a wider one, whose other bits stay zero.
void simplifyForCpp(mlir::ModuleOp root);

} // namespace spvrt::cpu
