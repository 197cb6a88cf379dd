#pragma once

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace spvrt::kernel {

/// How a cooperative matrix lies in memory.
struct Tile {
  /// Nothing unless a whole subgroup can make this transfer as one access to a matrix, with the
  /// alignment that Vulkan demands. With `isTransposed`, the vector's rows are the matrix's
  /// columns.
  static std::optional<Tile> of(mlir::VectorTransferOpInterface transfer, bool isTransposed);

  /// In elements, from a row to the next, or from a column to the next.
  int64_t stride = 0;
  bool isColumnMajor = false;
  /// Whether the kernel may also access these elements elsewhere, and one of the accesses writes.
  /// Another lane may then make the access that an invocation used to make itself.
  bool needsBarriers = false;
};

} // namespace spvrt::kernel
