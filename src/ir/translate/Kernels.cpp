#include "ir/translate/Kernels.h"

#include "ir/passes/kernel/Launches.h"
#include "ir/translate/Text.h"

#include "mlir/Bytecode/BytecodeWriter.h"

namespace spvrt {

bool holdsKernel(std::string_view mlir) {
  if (mlir.empty())
    return false;
  Context context;
  Result<mlir::OwningOpRef<mlir::ModuleOp>> root = parseMlir(mlir, "", context);
  return root && kernel::holdsKernel(**root);
}

Result<std::string> toBytecode(std::string_view mlir, std::string_view name) {
  Context context;
  Result<mlir::OwningOpRef<mlir::ModuleOp>> root = parseMlir(mlir, name, context);
  if (!root)
    return root.error();
  Diagnostics diagnostics(context, name);
  std::string bytes;
  llvm::raw_string_ostream out(bytes);
  if (mlir::failed(mlir::writeBytecodeToFile(**root, out)))
    return diagnostics.error();
  return bytes;
}

} // namespace spvrt
