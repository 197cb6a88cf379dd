#include "ir/passes/cpu/Passes.h"

#include "ir/passes/cpu/Scalarizer.h"
#include "ir/passes/kernel/Explain.h"
#include "ir/passes/scf/Equivalents.h"
#include "ir/passes/scf/Form.h"
#include "spvrt/Mlir.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/SPIRVToLLVM/SPIRVToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/RegionUtils.h"

namespace spvrt {
namespace {

using mlir::Operation;
namespace spirv = mlir::spirv;
using Bare = ScalarizeOptions::Bare;

bool isSpirv(Operation *op) { return op->getName().getDialectNamespace() == "spirv"; }

/// Only functions in a `spirv.module` can be lifted.
void wrapBareFunctions(mlir::ModuleOp root) {
  spirv::ModuleOp module;
  for (Operation &op : llvm::make_early_inc_range(*root.getBody())) {
    if (!isSpirv(&op) || mlir::isa<spirv::ModuleOp>(op))
      continue;
    if (mlir::OpBuilder builder(&op); !module)
      module = spirv::ModuleOp::create(builder, op.getLoc(), spirv::AddressingModel::Logical,
                                       spirv::MemoryModel::GLSL450);
    op.moveBefore(module.getBody(), module.getBody()->end());
  }
}

bool hasEntryPoint(Operation *module) {
  return llvm::any_of(module->getRegion(0).front(), [](Operation &op) {
    return mlir::isa<spirv::EntryPointOp>(op) || dialect::hasName(&op, "spirv.x.EntryPoint");
  });
}

/// Lifting erases what nothing uses, but whoever converts a single op wants to see its result.
mlir::LogicalResult liftKeepingUnused(mlir::ModuleOp root) {
  constexpr llvm::StringLiteral kUseOp = "spirv.x.use";
  for (spirv::ModuleOp module : root.getOps<spirv::ModuleOp>())
    if (!hasEntryPoint(module))
      module.walk([&](Operation *op) {
        if (op->getNumResults() != 1 || !op->use_empty() ||
            !scf::isPlain(op->getResult(0).getType()))
          return;
        mlir::OpBuilder builder(op->getNextNode());
        builder.create(op->getLoc(), builder.getStringAttr(kUseOp), op->getResults());
      });
  mlir::LogicalResult lifted = liftToScf(root);
  root.walk([&](Operation *op) {
    if (dialect::hasName(op, kUseOp))
      op->erase();
  });
  return lifted;
}

/// Replaces a lifted module by functions in `root`. Throws dialect::Failure.
void dissolve(mlir::ModuleOp lifted, mlir::ModuleOp root, const ScalarizeOptions &options) {
  cpu::Scalarizer scalarizer(lifted, root, options);
  if (options.bare == Bare::Refused || hasEntryPoint(lifted)) {
    scalarizer.run();
  } else if (options.bare == Bare::Scalarized) {
    scalarizer.lowerFunctions();
  } else {
    scalarizer.expandInstructions();
    for (Operation &op : llvm::make_early_inc_range(*lifted.getBody()))
      if (mlir::isa<spirv::FuncOp, spirv::GlobalVariableOp>(op))
        op.moveBefore(lifted);
  }
  lifted.erase();
}

std::string explainForLlvm(Operation *op) {
  return isSpirv(op) ? "outside a compute shader, it has no lowering to LLVM for these types"
                     : "only the dialects spirv, func, arith, scf and cf are lowered to LLVM";
}

mlir::LogicalResult convertToLlvm(mlir::ModuleOp root) {
  mlir::MLIRContext *context = root.getContext();
  context->loadDialect<mlir::LLVM::LLVMDialect>();
  mlir::LLVMTypeConverter converter(context);
  mlir::populateSPIRVToLLVMTypeConversion(converter);
  mlir::RewritePatternSet patterns(context);
  mlir::arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  mlir::arith::populateArithToLLVMConversionPatterns(converter, patterns);
  mlir::cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  mlir::ub::populateUBToLLVMConversionPatterns(converter, patterns);
  mlir::populateFuncToLLVMConversionPatterns(converter, patterns);
  mlir::populateSPIRVToLLVMConversionPatterns(converter, patterns);
  mlir::populateSPIRVToLLVMFunctionConversionPatterns(converter, patterns);
  mlir::LLVMConversionTarget target(*context);
  target.addLegalOp<mlir::ModuleOp>();
  if (mlir::failed(kernel::convertOrExplain(root, target, std::move(patterns), explainForLlvm,
                                            [](Operation *) { return std::string(); })))
    return mlir::failure();
  llvm::SmallVector<mlir::UnrealizedConversionCastOp> casts, left;
  root.walk([&](mlir::UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  mlir::reconcileUnrealizedCasts(casts, &left);
  if (!left.empty())
    return left.front().emitOpError("is left after the conversion to LLVM");
  return mlir::success();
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

mlir::LogicalResult scalarize(mlir::ModuleOp root, const ScalarizeOptions &options) {
  root.getContext()->loadDialect<mlir::func::FuncDialect>();
  wrapBareFunctions(root);
  if (mlir::failed(options.bare == Bare::Expanded ? liftKeepingUnused(root) : liftToScf(root)))
    return mlir::failure();
  for (mlir::ModuleOp inner : llvm::to_vector(root.getOps<mlir::ModuleOp>())) {
    if (!scf::isLifted(inner)) {
      if (mlir::failed(scalarize(inner, options)))
        return mlir::failure();
      continue;
    }
    if (hasEntryPoint(inner) && root.lookupSymbol("spvMain"))
      return inner.emitError("only one shader at a time can be compiled for the CPU");
    try {
      dissolve(inner, root, options);
    } catch (dialect::Failure &) {
      return mlir::failure();
    }
    mlir::IRRewriter rewriter(root.getContext());
    for (auto function : root.getOps<mlir::func::FuncOp>())
      (void)mlir::runRegionDCE(rewriter, function->getRegions());
  }
  return mlir::success();
}

mlir::LogicalResult lowerToLlvm(mlir::ModuleOp root) {
  if (mlir::failed(scalarize(root, {.bare = Bare::Expanded})))
    return mlir::failure();
  root.walk(narrowSelector);
  mlir::PassManager passes(root.getContext());
  passes.addPass(mlir::createSCFToControlFlowPass());
  return mlir::failure(mlir::failed(passes.run(root)) || mlir::failed(convertToLlvm(root)));
}

void registerCpuPasses() {
  registerAsPass("spvx-scalarize",
                 "Turn a compute shader or SPIR-V functions into functions on scalars",
                 [](mlir::ModuleOp root) { return scalarize(root, {.bare = Bare::Scalarized}); });
  registerAsPass(
      "spvx-to-llvm", "Turn a compute shader or functions into the LLVM dialect", lowerToLlvm,
      [](mlir::DialectRegistry &registry) { registry.insert<mlir::LLVM::LLVMDialect>(); });
  registerAsPass(
      "spvx-to-emitc", "Turn a compute shader or functions into EmitC",
      [](mlir::ModuleOp root) { return lowerToEmitC(root, /*isStandalone=*/true); },
      [](mlir::DialectRegistry &registry) { registry.insert<mlir::emitc::EmitCDialect>(); });
}

} // namespace spvrt
