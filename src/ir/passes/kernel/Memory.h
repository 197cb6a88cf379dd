#pragma once

#include "mlir/Transforms/DialectConversion.h"

namespace spvrt::kernel {

/// Logical SPIR-V cannot point into the middle of an array. These patterns make each access to a
/// view, such as a `memref.subview`, one to the memory that it is a view of, and answer questions
/// about its sizes. The view is then unused.
void populateViewFolding(mlir::RewritePatternSet &patterns);

/// Whether memory is a kernel's argument that nothing writes, through any view.
bool isOnlyRead(mlir::Value memory);

/// Replaces each `gpu.barrier` that may stand between accesses to a buffer by an instruction that
/// orders buffers too. Call it once views are folded.
void orderBuffers(mlir::Operation *module);

/// The elements of a dense or sparse attribute, or of a resource. Null for any other attribute.
mlir::DenseElementsAttr denseOf(mlir::Attribute contents);

/// Gives each use of a constant `memref.global` a copy of its contents, in memory of the function's
/// own, and erases the global. Call it before memory spaces become storage classes.
void localizeTables(mlir::Operation *module);

/// Converts those tables, globals in workgroup memory, `memref.dim`, and memrefs of no elements.
void populateMemoryConversion(mlir::TypeConverter &converter, mlir::RewritePatternSet &patterns);

} // namespace spvrt::kernel
