#include "spvrt/Mlir.h"

#include "ir/passes/scf/Form.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"

namespace spvrt {
namespace {

/// A pass on builtin modules that calls a function.
class FunctionPass : public mlir::PassWrapper<FunctionPass, mlir::OperationPass<mlir::ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FunctionPass)
  using Transform = std::function<mlir::LogicalResult(mlir::ModuleOp)>;

  FunctionPass(llvm::StringRef argument, llvm::StringRef description, Transform transform,
               void (*addDialects)(mlir::DialectRegistry &))
      : argument(argument), description(description), transform(std::move(transform)),
        addDialects(addDialects) {}

  llvm::StringRef getName() const override { return argument; }
  llvm::StringRef getArgument() const override { return argument; }
  llvm::StringRef getDescription() const override { return description; }
  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    registerKernelDialects(registry);
    if (addDialects)
      addDialects(registry);
  }
  void runOnOperation() override {
    if (mlir::failed(transform(getOperation())))
      signalPassFailure();
  }

private:
  llvm::StringRef argument;
  llvm::StringRef description;
  Transform transform;
  void (*addDialects)(mlir::DialectRegistry &);
};

} // namespace

void registerAsPass(llvm::StringRef argument, llvm::StringRef description,
                    const std::function<mlir::LogicalResult(mlir::ModuleOp)> &transform,
                    void (*addDialects)(mlir::DialectRegistry &)) {
  mlir::registerPass([=] {
    return std::make_unique<FunctionPass>(argument, description, transform, addDialects);
  });
}

void registerKernelDialects(mlir::DialectRegistry &registry) {
  using namespace mlir;
  registry.insert<affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, gpu::GPUDialect, index::IndexDialect, math::MathDialect,
                  memref::MemRefDialect, mlir::scf::SCFDialect, spirv::SPIRVDialect,
                  tensor::TensorDialect, ub::UBDialect, vector::VectorDialect>();
}

void registerPasses() {
  auto infallible = [](void (*transform)(mlir::ModuleOp)) {
    return [transform](mlir::ModuleOp root) { return transform(root), mlir::success(); };
  };
  registerAsPass("spvx-protect", "Guard SPIR-V against the faults of upstream's passes",
                 infallible(protect));
  registerAsPass("spvx-unprotect", "Remove the guards of spvx-protect", infallible(unprotect));
  registerAsPass("spvx-lift-to-scf", "Turn SPIR-V control flow into SCF", liftToScf);
  registerAsPass("spvx-raise", "Turn the SPIR-V ops of lifted modules into arith, math and vector",
                 infallible(raiseOps));
  scf::registerUnrollPass();
  registerAsPass("spvx-lower-to-spirv", "Turn lifted modules, kernels and functions into SPIR-V",
                 lowerToSpirv);
}

} // namespace spvrt
