#pragma once

#include "ir/flatten/FlatFunction.h"

namespace spvrt::scf {

using Path = llvm::SmallVector<int32_t, 2>;

/// A variable that can become values, and each pointer into it with the indices that it applies.
struct Promotable {
  mlir::spirv::VariableOp variable;
  llvm::SmallVector<std::pair<mlir::Value, Path>> pointers;
};

/// The variables that are only loaded and stored, whole or at constant indices, and never read
/// before they are written. A variable keeps whatever it held, but an undefined value may be
/// another at each use, so a driver takes more liberties with it.
std::vector<Promotable> findPromotable(const flow::FlatFunction &flat);

/// Whether a type is made of numbers and booleans alone.
bool isData(mlir::Type type);

} // namespace spvrt::scf
