#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <set>
#include <string>

namespace spvrt {

/// The names of guards, as docs/passes.md lists them.
using Guards = std::set<std::string>;

/// Moves decorations onto the ops that they belong to, where passes expect them. This is no guard,
/// and `unprotect` undoes it.
void absorbAnnotations(mlir::ModuleOp root);

/// Does the rest of `protect`, after `absorbAnnotations`, and returns the guards that applied.
Guards addGuards(mlir::ModuleOp root);

} // namespace spvrt
