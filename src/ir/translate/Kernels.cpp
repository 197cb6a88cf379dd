#include "ir/translate/Kernels.h"

#include "ir/passes/kernel/Launches.h"
#include "ir/translate/Text.h"

namespace spvrt {

bool holdsKernel(std::string_view mlir) {
  if (mlir.empty())
    return false;
  Context context;
  Result<mlir::OwningOpRef<mlir::ModuleOp>> root = parseMlir(mlir, "", context);
  return root && kernel::holdsKernel(**root);
}

} // namespace spvrt
