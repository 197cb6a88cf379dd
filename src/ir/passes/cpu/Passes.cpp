#include "ir/passes/cpu/Passes.h"

#include "spvrt/Mlir.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace spvrt {
namespace {

void addLlvmPasses(mlir::OpPassManager &passes) {
  passes.addPass(mlir::createSCFToControlFlowPass());
  passes.addPass(mlir::createArithToLLVMConversionPass());
  passes.addPass(mlir::createConvertFuncToLLVMPass());
  passes.addPass(mlir::createConvertControlFlowToLLVMPass());
  passes.addPass(mlir::createReconcileUnrealizedCastsPass());
}

/// Upstream's lowering keeps only the low 32 bits of a selector and its cases, so a wider selector
/// is replaced by the position of its case.
void narrowSelector(mlir::scf::IndexSwitchOp op) {
  namespace arith = mlir::arith;
  auto cast = op.getArg().getDefiningOp<arith::IndexCastUIOp>();
  if (cast && cast.getIn().getType().getIntOrFloatBitWidth() <= 32)
    return;
  mlir::ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto constant = [&](int64_t value) { return arith::ConstantIndexOp::create(builder, value); };
  mlir::Value position = constant(op.getNumCases());
  for (auto [index, literal] : llvm::enumerate(op.getCases())) {
    auto matches =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, op.getArg(), constant(literal));
    position = arith::SelectOp::create(builder, matches, constant(index), position);
  }
  op.getArgMutable().assign(position);
  op.setCases(llvm::to_vector(llvm::seq<int64_t>(op.getNumCases())));
}

} // namespace

mlir::LogicalResult lowerToLlvm(mlir::ModuleOp root) {
  if (mlir::failed(scalarize(root)))
    return mlir::failure();
  root.walk(narrowSelector);
  mlir::PassManager passes(root.getContext());
  addLlvmPasses(passes);
  return passes.run(root);
}

void registerCpuPasses() {
  registerAsPass("spvx-scalarize", "Turn a compute shader into functions on scalars",
                 [](mlir::ModuleOp root) { return scalarize(root); });
  registerAsPass("spvx-to-llvm", "Turn a compute shader into the LLVM dialect", lowerToLlvm,
                 [](mlir::DialectRegistry &registry) {
                   mlir::OpPassManager passes;
                   addLlvmPasses(passes);
                   passes.getDependentDialects(registry);
                 });
  registerAsPass(
      "spvx-to-emitc", "Turn a compute shader, or scf and arith, into EmitC", lowerToEmitC,
      [](mlir::DialectRegistry &registry) { registry.insert<mlir::emitc::EmitCDialect>(); });
}

} // namespace spvrt
