// mlir-opt with the `spirv.x.*` ops, our passes, and the dialects and passes that shaders meet.

#include "Upstream.h"
#include "ir/passes/cpu/Passes.h"
#include "spvrt/Mlir.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  spvrt::registerUpstreamPasses();
  spvrt::registerPasses();
  spvrt::registerCpuPasses();

  mlir::DialectRegistry registry;
  spvrt::registerDialects(registry);
  spvrt::registerExtensionOps(registry);
  spvrt::registerKernelDialects(registry);
  spvrt::registerUpstreamExtensions(registry);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Runs MLIR passes on imported shaders\n", registry));
}
