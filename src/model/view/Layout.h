#pragma once

#include "model/view/Module.h"

namespace spvrt::model {

/// A type within a block, laid out by Offset, ArrayStride, MatrixStride and RowMajor.
struct Part {
  Id type = 0;
  /// In bytes, from the part at which the walk began.
  uint64_t offset = 0;
  /// Of the member that holds it.
  uint32_t matrixStride = 0;
  bool isRowMajor = false;
  /// It is a column of a matrix, or a component of one.
  bool isInMatrix = false;
};

/// The bytes from one element, column or component of a part to the next.
uint64_t strideOf(const Module &module, const Part &part);

/// A member, an element, a column or a component.
Part childOf(const Module &module, const Part &parent, uint64_t index);

/// The bytes from the start of a part to its end. An array or a matrix ends with a whole stride,
/// and a runtime array takes none. Throws Unsupported.
uint64_t extentOf(const Module &module, const Part &part);

/// The bytes of a number, a boolean or an address. 0 for any other type.
uint32_t scalarSize(const Module &module, Id type);

/// The bytes that a type takes without any padding.
uint64_t packedSize(const Module &module, Id type);

} // namespace spvrt::model
