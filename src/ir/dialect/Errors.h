#pragma once

#include "spvrt/Core.h"

#include "mlir/IR/Operation.h"

namespace spvrt::dialect {

/// `file:line:column: error: 'name' op message`, at the nearest op around `op` that has a place.
inline Error errorAt(mlir::Operation *op, const llvm::Twine &message,
                     ErrorKind kind = ErrorKind::InvalidInput) {
  std::string text;
  llvm::raw_string_ostream out(text);
  for (mlir::Operation *each = op; each && text.empty(); each = each->getParentOp())
    if (auto file = each->getLoc()->findInstanceOf<mlir::FileLineColLoc>())
      out << file.getFilename().getValue() << ":" << file.getLine() << ":" << file.getColumn()
          << ": ";
  out << "error: '" << op->getName() << "' op " << message;
  return {kind, text};
}

/// Carries an error out of a translation. It is caught before it leaves the library, and is never
/// thrown across a frame of MLIR's, which is built without exceptions.
struct Failure {
  Error error;
};

template <typename T>
T unwrap(Result<T> result) {
  if (!result)
    throw Failure{result.error()};
  return *std::move(result);
}

} // namespace spvrt::dialect
