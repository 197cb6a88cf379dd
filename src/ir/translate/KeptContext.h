#pragma once

#include "ir/translate/Text.h"

#include <memory>

namespace spvrt {

/// A context with only the `spirv` dialect, for one module after another. Making and destroying a
/// context takes twice as long as translating a typical shader.
class KeptContext {
public:
  /// The context that was last given back, or else a new one.
  std::unique_ptr<Context> take();

  /// Keeps a context whose ops are all erased, unless it has grown too much. `structs` lose their
  /// identifiers to later modules. `textSize` is a measure of what the module has added.
  void giveBack(std::unique_ptr<Context> context, llvm::ArrayRef<mlir::spirv::StructType> structs,
                size_t textSize);

private:
  std::unique_ptr<Context> kept;
  /// Since the context was made.
  size_t modules = 0, bytes = 0;
};

/// The identified structs of a text that has been parsed, as far as they are spelled as the printer
/// spells them.
llvm::SmallVector<mlir::spirv::StructType> structsNamedIn(llvm::StringRef text,
                                                          mlir::MLIRContext &context);

} // namespace spvrt
