#pragma once

#include "spvrt/Mlir.h"

// The import for MLIR as it is released: no `spirv.x.*` op, no stand-in and no `spvx.*` attribute.

namespace spvrt::upstream {

/// A module that upstream's serializer takes. Fails with `Unsupported`, and names what it lacks.
Result<mlir::OwningOpRef<mlir::spirv::ModuleOp>> deserialize(WordSpan words,
                                                             mlir::MLIRContext &context);

} // namespace spvrt::upstream
