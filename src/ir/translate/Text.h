#pragma once

#include "spvrt/Core.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/OwningOpRef.h"

// MLIR text and bytecode, with MLIR's diagnostics as error values.

namespace spvrt {

/// A single-threaded context that, by default, can read all that the tool takes.
struct Context : mlir::MLIRContext {
  enum class Dialects : uint8_t { All, OnlySpirv };
  explicit Context(Dialects dialects = Dialects::All);
};

/// Collects the errors of a context while it lives, in the form `name:line:column: error: ...`.
class Diagnostics {
public:
  /// `name` is the place of errors that have none.
  Diagnostics(mlir::MLIRContext &context, std::string_view name);
  Error error() const;

private:
  std::string name;
  std::string text;
  mlir::ScopedDiagnosticHandler handler;
};

/// Where ops stand in a text, whatever their `loc(...)` says.
struct TextPlaces {
  llvm::DenseMap<mlir::Operation *, mlir::FileLineColLoc> ops;
  /// The labels of the blocks that have one.
  llvm::DenseMap<mlir::Block *, std::string> labels;
};

/// Parses and verifies text or bytecode. Text also fills `places`.
Result<mlir::OwningOpRef<mlir::ModuleOp>> parseMlir(std::string_view source, std::string_view name,
                                                    mlir::MLIRContext &context,
                                                    TextPlaces *places = nullptr);

/// The one `spirv.module` under `root`.
Result<mlir::spirv::ModuleOp> findSpirvModule(mlir::Operation *root, std::string_view name);

/// The text of a verified op. Values have their source names; locations are printed if they are
/// lines of the program, or `withLocations`.
std::string printMlir(mlir::Operation *op, bool withLocations = false);

} // namespace spvrt
