#pragma once

#include "mlir/Transforms/DialectConversion.h"

namespace spvrt::kernel {

/// Replaces the memory of narrow elements that the target cannot access by memory of
/// words. A buffer keeps its bytes, and a store to it changes its part of a word atomically. Other
/// memory gets a word for each element. Call it once only loads and stores access memory, and no
/// longer through views.
mlir::LogicalResult accessThroughWords(mlir::Operation *module,
                                       const mlir::TypeConverter &converter);

} // namespace spvrt::kernel
