// A pass plugin with two wrong optimizations: x - y becomes y - x, and x + y becomes x + x.

#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

namespace {

struct SwapOperands : mlir::PassWrapper<SwapOperands, mlir::OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SwapOperands)
  llvm::StringRef getArgument() const override { return "swap-operands"; }
  void runOnOperation() override {
    getOperation()->walk([](mlir::Operation *op) {
      if (op->getName().getStringRef() == "spirv.FSub")
        op->setOperands(llvm::SmallVector<mlir::Value>{op->getOperand(1), op->getOperand(0)});
      else if (op->getName().getStringRef() == "arith.addi")
        op->setOperand(1, op->getOperand(0));
    });
  }
};

} // namespace

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "test", "1", [] { mlir::PassRegistration<SwapOperands>(); }};
}
