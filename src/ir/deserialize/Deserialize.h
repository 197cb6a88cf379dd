#pragma once

#include "spvrt/Mlir.h"

namespace spvrt {

enum class TypeIdentity : uint8_t {
  /// Each declaration is a type of its own, so that export can give it back.
  Kept,
  /// Equal declarations are one type and structs have no identifier, as in upstream's import.
  Structural,
};

/// Like the public function. `structs` gets every identified struct that it made, used or not.
Result<mlir::OwningOpRef<mlir::spirv::ModuleOp>>
deserialize(WordSpan words, mlir::MLIRContext &context,
            llvm::SmallVectorImpl<mlir::spirv::StructType> &structs,
            TypeIdentity identity = TypeIdentity::Kept);

} // namespace spvrt
