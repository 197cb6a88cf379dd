#pragma once

#include "mlir/Transforms/DialectConversion.h"

namespace spvrt::kernel {

/// Logical SPIR-V cannot point into the middle of an array. These patterns make each access to a
/// view, such as a `memref.subview`, one to the memory that it is a view of, and answer questions
/// about its sizes. The view is then unused.
void populateViewFolding(mlir::RewritePatternSet &patterns);

/// Gives each use of a constant `memref.global` a copy of its contents, in memory of the function's
/// own, and erases the global. Call it before memory spaces become storage classes.
void localizeTables(mlir::Operation *module);

/// Converts those tables, globals in workgroup memory, and `memref.dim`.
void populateMemoryConversion(const mlir::TypeConverter &converter,
                              mlir::RewritePatternSet &patterns);

} // namespace spvrt::kernel
