#pragma once

#include "spvrt/Mlir.h"

namespace spvrt {

/// Like the public function. `structs` gets every identified struct that it made, used or not.
Result<mlir::OwningOpRef<mlir::spirv::ModuleOp>>
deserialize(WordSpan words, mlir::MLIRContext &context,
            llvm::SmallVectorImpl<mlir::spirv::StructType> &structs);

} // namespace spvrt
