#pragma once

#include "mlir/IR/Value.h"
#include "llvm/ADT/DenseMap.h"

namespace spvrt::flow {

/// Gives values that are neighbors in memory neighboring buckets, so that a walk over a large
/// function stays in the cache. MLIR's own hash scatters them.
struct NearbyValues : llvm::DenseMapInfo<mlir::Value> {
  static unsigned getHashValue(mlir::Value value) {
    auto address = reinterpret_cast<uintptr_t>(value.getAsOpaquePointer());
    return (address >> 5) + ((address >> 12) * 0x9E3779B97F4A7C15 >> 32);
  }
};

template <typename T>
using ValueMap = llvm::DenseMap<mlir::Value, T, NearbyValues>;

} // namespace spvrt::flow
