// mlir-opt with the `spirv.x.*` ops, our passes, and the dialects and passes that shaders meet.

#include "ir/passes/cpu/Passes.h"
#include "spvrt/Mlir.h"

#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/SPIRV/Transforms/Passes.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::registerTransformsPasses();
  mlir::spirv::registerSPIRVPasses();
  spvrt::registerPasses();
  spvrt::registerCpuPasses();

  mlir::DialectRegistry registry;
  spvrt::registerDialects(registry);
  spvrt::registerExtensionOps(registry);
  spvrt::registerKernelDialects(registry);
  mlir::func::registerInlinerExtension(registry);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Runs MLIR passes on imported shaders\n", registry));
}
