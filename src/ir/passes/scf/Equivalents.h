#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"

// The instructions that mean the same as an op of arith or math. Raising reads the table from left
// to right, and lowering from right to left.
//
// Not in it: what Vulkan lets a device approximate, such as FDiv, Sqrt, Sin and Fma; and what it
// leaves undefined where the op is not, such as SRem of a negative number and FMin of a NaN.

namespace spvrt::scf {

struct Equivalent {
  /// The elements of the first operand.
  enum class On : uint8_t { Booleans, Integers, Floats };
  /// The width of the result's elements beside that, where it tells two ops apart.
  enum class Width : uint8_t { Any, Wider, Narrower, ThirtyTwo };

  /// Its name in the grammar, after `GL.` if it is of GLSL.std.450.
  llvm::StringLiteral instruction;
  llvm::StringLiteral op;
  On on;
  /// That of a comparison.
  std::optional<int64_t> predicate;
  Width width = Width::Any;

  /// Whether the types of an op, on either side, are those that this row is for.
  bool fits(mlir::Operation *candidate) const;
};

llvm::ArrayRef<Equivalent> equivalents();

/// Whether a type is a boolean, a number of a usual kind, or a vector of two to four of them.
bool isPlain(mlir::Type type);

} // namespace spvrt::scf
