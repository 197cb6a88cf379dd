// Upstream's way from scf, affine, vector, memref, math and arith to the LLVM dialect. It is put
// together from patterns, since not all of its passes can be told the width of `index`.

#include "Reference.h"
#include "ir/passes/kernel/MissingOps.h"
#include "ir/passes/kernel/Transfers.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace spvrt::cpu {
namespace {

using namespace mlir;
using namespace mlir::vector;

// Upstream takes transfers of several dimensions apart, but not loads and stores.

LogicalResult loadAsTransfer(LoadOp op, PatternRewriter &rewriter) {
  if (op.getType().getRank() < 2)
    return failure();
  rewriter.replaceOpWithNewOp<TransferReadOp>(op, op.getType(), op.getBase(), op.getIndices(),
                                              std::nullopt,
                                              SmallVector<bool>(op.getType().getRank(), true));
  return success();
}

LogicalResult storeAsTransfer(StoreOp op, PatternRewriter &rewriter) {
  if (op.getVectorType().getRank() < 2)
    return failure();
  rewriter.replaceOpWithNewOp<TransferWriteOp>(
      op, op.getValueToStore(), op.getBase(), op.getIndices(),
      SmallVector<bool>(op.getVectorType().getRank(), true));
  return success();
}

void unmask(RewritePatternSet &patterns) {
  patterns.add(kernel::extendContraction);
  populateAffineToVectorConversionPatterns(patterns);
  populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
  populateVectorMultiReductionLoweringPatterns(patterns,
                                               VectorMultiReductionLowering::InnerReduction);
  populateVectorContractLoweringPatterns(patterns, VectorContractLowering::Dot);
  arith::populateExpandScalingExtTruncPatterns(patterns);
  arith::populateExpandF8E8M0Patterns(patterns);
}

void unrollTransfers(RewritePatternSet &patterns) {
  patterns.add(loadAsTransfer).add(storeAsTransfer);
  populateVectorTransferPermutationMapLoweringPatterns(patterns);
  populateVectorToSCFConversionPatterns(patterns, VectorTransferToSCFOptions().enableFullUnroll());
}

void flattenVectors(RewritePatternSet &patterns) {
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorFromElementsUnrollPatterns(patterns);
  populateVectorGatherLoweringPatterns(patterns);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorMaskMaterializationPatterns(patterns, /*force32BitVectorIndices=*/true);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorToElementsUnrollPatterns(patterns);
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorTransposeLoweringPatterns(patterns, VectorTransposeLowering::EltWise);
}

void expandIndexing(RewritePatternSet &patterns) {
  memref::populateExpandStridedMetadataPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
}

void expandAffine(RewritePatternSet &patterns) {
  populateAffineToStdConversionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
}

/// LLVM has no intrinsic for these, and upstream's formulas lose digits.
LogicalResult callLibrary(ModuleOp root) {
  using namespace math;
  RewritePatternSet patterns(root.getContext());
  populateMathToLibmConversionPatterns(patterns);
  ConversionTarget target(*root.getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    return !isa<AcoshOp, AsinhOp, AtanhOp, CbrtOp, ErfOp, ErfcOp, ExpM1Op, Log1pOp>(op);
  });
  PassManager passes(root.getContext());
  passes.addPass(createConvertMathToFuncs());
  passes.addPass(createSCFToControlFlowPass());
  return success(succeeded(applyPartialConversion(root, target, std::move(patterns))) &&
                 succeeded(passes.run(root)));
}

} // namespace

LogicalResult convertWithUpstream(ModuleOp root) {
  MLIRContext *context = root.getContext();
  for (auto populate :
       {unmask, unrollTransfers, flattenVectors, expandIndexing, expandAffine, flattenVectors}) {
    RewritePatternSet patterns(context);
    populate(patterns);
    // What is left over is reported by the conversion.
    (void)applyPatternsGreedily(
        root, std::move(patterns),
        GreedyRewriteConfig().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
  }
  if (failed(callLibrary(root)))
    return failure();

  LowerToLLVMOptions options(context);
  options.overrideIndexBitwidth(kernel::kIndexWidth);
  LLVMTypeConverter converter(context, options);
  RewritePatternSet patterns(context);
  flattenVectors(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  index::populateIndexToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp>();
  if (failed(applyFullConversion(root, target, std::move(patterns))))
    return failure();
  SmallVector<UnrealizedConversionCastOp> casts;
  root.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}

} // namespace spvrt::cpu
