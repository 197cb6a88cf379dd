#include "ir/passes/kernel/MissingOps.h"

#include "ir/passes/kernel/Conversion.h"
#include "ir/passes/kernel/Expansions.h"
#include "ir/passes/kernel/Launches.h"
#include "ir/passes/kernel/Memory.h"
#include "ir/passes/kernel/Transfers.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;

LogicalResult expandTrivialComparison(arith::CmpFOp op, PatternRewriter &rewriter) {
  bool holds = op.getPredicate() == arith::CmpFPredicate::AlwaysTrue;
  if (!holds && op.getPredicate() != arith::CmpFPredicate::AlwaysFalse)
    return failure();
  rewriter.replaceOp(op, createScalarOrSplatConstant(rewriter, op.getLoc(), op.getType(), holds));
  return success();
}

Terms multiplyWords(const Site &site) {
  ImplicitLocOpBuilder &builder = site[0].getBuilder();
  Value both = isa<arith::MulSIExtendedOp>(site.op)
                   ? Value(spirv::SMulExtendedOp::create(builder, site[0], site[1]))
                   : spirv::UMulExtendedOp::create(builder, site[0], site[1]);
  return {{builder, spirv::CompositeExtractOp::create(builder, both, ArrayRef(0))},
          {builder, spirv::CompositeExtractOp::create(builder, both, ArrayRef(1))}};
}

unsigned widthOf(Type type) { return getElementTypeOrSelf(type).getIntOrFloatBitWidth(); }

/// The bits of a carrier above those of its integer hold anything, so they are cleared here.
Value convertResize(Operation *op, Value given, Type type, OpBuilder &outer) {
  Type source = op->getOperand(0).getType();
  if (!isCarried(source, op) && !isCarried(op->getResult(0).getType(), op))
    return nullptr;
  ImplicitLocOpBuilder builder(op->getLoc(), outer);
  Term x(builder, given);
  if (isa<arith::ExtUIOp>(op) && isCarried(source, op))
    x = x & llvm::maskTrailingOnes<uint64_t>(widthOf(source));
  return x.resize(widthOf(type), isa<arith::ExtSIOp>(op));
}

Value convertConstant(arith::ConstantOp op, Type type, OpBuilder &builder) {
  bool isHalf = getElementTypeOrSelf(op).isF16() && carriesHalves(op);
  if (!isCarried(op.getType(), op) && !isHalf)
    return nullptr;
  Attribute value = op.getValue();
  if (auto real = dyn_cast<FloatAttr>(value))
    value = IntegerAttr::get(builder.getI16Type(), real.getValue().bitcastToAPInt());
  else if (auto reals = dyn_cast<DenseFPElementsAttr>(value))
    value = reals.bitcast(builder.getI16Type());
  auto widen = [&](const APInt &number) { return number.zext(widthOf(type)); };
  TypedAttr wide;
  if (auto whole = dyn_cast<IntegerAttr>(value))
    wide = IntegerAttr::get(type, widen(whole.getValue()));
  else if (auto dense = dyn_cast<DenseIntElementsAttr>(value))
    wide = isa<VectorType>(type) ? TypedAttr(dense.mapValues(getElementTypeOrSelf(type), widen))
                                 : IntegerAttr::get(type, widen(*dense.begin()));
  return wide ? Value(arith::ConstantOp::create(builder, op.getLoc(), wide)) : nullptr;
}

void populateCarriedNumbers(Operation *module, TypeConverter &converter,
                            RewritePatternSet &patterns) {
  converter.addConversion([&converter, module](Type type) -> std::optional<Type> {
    bool isHalf = isa<FloatType, VectorType>(type) && getElementTypeOrSelf(type).isF16() &&
                  carriesHalves(module);
    if (!isCarried(type, module) && !isHalf)
      return std::nullopt;
    Type carrier = IntegerType::get(type.getContext(), isHalf ? 16 : carrierWidth(widthOf(type)));
    auto vector = dyn_cast<VectorType>(type);
    return converter.convertType(vector ? vector.clone(carrier) : carrier);
  });
  auto resize = [](auto op, auto x, Type type, auto &builder) {
    return convertResize(op, x[0], type, builder);
  };
  addConversion<arith::ExtUIOp>(converter, patterns, resize);
  addConversion<arith::ExtSIOp>(converter, patterns, resize);
  addConversion<arith::TruncIOp>(converter, patterns, resize);
  addConversion<arith::ConstantOp>(
      converter, patterns,
      [](auto op, auto, Type type, auto &builder) { return convertConstant(op, type, builder); });
}

void populateOpenClConversion(const TypeConverter &converter, RewritePatternSet &patterns) {
  auto convert = [](Operation *op, auto x, Type type, auto &builder) {
    StringRef name = isa<math::TruncOp>(op)               ? "spirv.x.CL.trunc"
                     : isa<math::Exp2Op>(op)              ? "spirv.x.CL.exp2"
                     : isa<math::CtPopOp>(op)             ? "spirv.BitCount"
                     : isa<math::CountLeadingZerosOp>(op) ? "spirv.x.CL.clz"
                                                          : "spirv.x.CL.ctz";
    return instruction(builder, op, name, x, type);
  };
  addConversion<math::TruncOp>(converter, patterns, convert);
  addConversion<math::Exp2Op>(converter, patterns, convert);
  addConversion<math::CtPopOp>(converter, patterns, convert);
  addConversion<math::CountLeadingZerosOp>(converter, patterns, convert);
  addConversion<math::CountTrailingZerosOp>(converter, patterns, convert);
}

} // namespace

void expandMissingOps(MLIRContext *context, ArrayRef<Operation *> ops) {
  RewritePatternSet patterns(context);
  auto expansions = std::make_unique<Expansions>(context, kIndexWidth);
  expansions->add<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(multiplyWords, [](Operation *op) {
    return getElementTypeOrSelf(op->getResult(0)).isInteger(32);
  });
  addIntegerExpansions(*expansions, patterns);
  addFloatExpansions(*expansions);
  addHalfExpansions(*expansions, patterns);
  addFunctionExpansions(*expansions);
  patterns.add(std::move(expansions));
  patterns.add(expandTrivialComparison);
  arith::populateExpandScalingExtTruncPatterns(patterns);
  arith::populateExpandF8E8M0Patterns(patterns);
  populateMathPolynomialApproximationPatterns(
      patterns, [](StringRef name) { return name == "math.erf" || name == "math.erfc"; });
  vector::populateVectorContractLoweringPatterns(patterns, vector::VectorContractLowering::Dot);
  vector::populateVectorMultiReductionLoweringPatterns(
      patterns, vector::VectorMultiReductionLowering::InnerReduction);
  vector::populateVectorInterleaveLoweringPatterns(patterns);
  vector::populateVectorInterleaveToShufflePatterns(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);
  vector::populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
  populateTransferExpansions(patterns);
  populateViewFolding(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  scf::ExecuteRegionOp::getCanonicalizationPatterns(patterns, context);
  // What is left over is reported by the conversion.
  (void)applyOpPatternsGreedily(ops, std::move(patterns),
                                GreedyRewriteConfig()
                                    .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps)
                                    .enableFolding(false)
                                    .enableConstantCSE(false));
}

void populateMissingOpConversion(Operation *module, TypeConverter &converter,
                                 RewritePatternSet &patterns) {
  populateCarriedNumbers(module, converter, patterns);
  populateMemoryConversion(converter, patterns);
  if (targetsOpenCl(module))
    return populateOpenClConversion(converter, patterns);
  addConversion<math::TruncOp>(converter, patterns, [](auto op, auto x, Type type, auto &builder) {
    return instruction(builder, op, "spirv.x.GL.Trunc", x, type);
  });
  // GLSL.std.450 has no exponentials in 64 bits, and Vulkan counts bits only in 32.
  addConversion<math::Exp2Op>(converter, patterns, [](auto op, auto x, Type type, auto &builder) {
    return widthOf(type) <= 32 ? instruction(builder, op, "spirv.GL.Exp2", x, type) : nullptr;
  });
  addConversion<math::CtPopOp>(converter, patterns, [](auto op, auto x, Type type, auto &builder) {
    return widthOf(type) == 32 ? instruction(builder, op, "spirv.BitCount", x, type) : nullptr;
  });
  addConversion<math::CountTrailingZerosOp>(
      converter, patterns, [](auto op, auto x, Type type, auto &builder) -> Value {
        if (widthOf(type) != 32)
          return nullptr;
        // The lowest bit of 0 is at -1.
        Value lowest = instruction(builder, op, "spirv.GL.FindILsb", x, type);
        return spirv::GLUMinOp::create(builder, op.getLoc(), lowest,
                                       createScalarOrSplatConstant(builder, op.getLoc(), type, 32));
      });
}

} // namespace spvrt::kernel
