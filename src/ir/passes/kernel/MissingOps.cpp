#include "ir/passes/kernel/MissingOps.h"

#include "ir/dialect/Attributes.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;

/// Whether a float's magnitude stands in `relation` to what `limit` gives for its format.
Value compareMagnitude(PatternRewriter &rewriter, Operation *op, arith::CmpFPredicate relation,
                       APFloat (*limit)(const llvm::fltSemantics &, bool)) {
  Value operand = op->getOperand(0);
  auto scalar = cast<FloatType>(getElementTypeOrSelf(operand));
  TypedAttr bound = FloatAttr::get(scalar, limit(scalar.getFloatSemantics(), false));
  if (auto vector = dyn_cast<VectorType>(operand.getType()))
    bound = DenseElementsAttr::get(vector, ArrayRef<Attribute>(bound));
  Value magnitude = math::AbsFOp::create(rewriter, op->getLoc(), operand);
  return arith::CmpFOp::create(rewriter, op->getLoc(), relation, magnitude,
                               arith::ConstantOp::create(rewriter, op->getLoc(), bound));
}

LogicalResult expandIsFinite(math::IsFiniteOp op, PatternRewriter &rewriter) {
  rewriter.replaceOp(
      op, compareMagnitude(rewriter, op, arith::CmpFPredicate::OLE, APFloat::getLargest));
  return success();
}

LogicalResult expandIsNormal(math::IsNormalOp op, PatternRewriter &rewriter) {
  Value isLarge =
      compareMagnitude(rewriter, op, arith::CmpFPredicate::OGE, APFloat::getSmallestNormalized);
  rewriter.replaceOpWithNewOp<arith::AndIOp>(
      op, isLarge, math::IsFiniteOp::create(rewriter, op.getLoc(), op.getOperand()));
  return success();
}

/// Upstream's expansion has the bounds the wrong way round.
LogicalResult expandClamp(math::ClampFOp op, PatternRewriter &rewriter) {
  Value capped = arith::MinimumFOp::create(rewriter, op.getLoc(), op.getValue(), op.getMax());
  rewriter.replaceOpWithNewOp<arith::MaximumFOp>(op, capped, op.getMin());
  return success();
}

LogicalResult expandSincos(math::SincosOp op, PatternRewriter &rewriter) {
  rewriter.replaceOp(op, ValueRange{math::SinOp::create(rewriter, op.getLoc(), op.getOperand()),
                                    math::CosOp::create(rewriter, op.getLoc(), op.getOperand())});
  return success();
}

LogicalResult expandTrivialComparison(arith::CmpFOp op, PatternRewriter &rewriter) {
  bool holds = op.getPredicate() == arith::CmpFPredicate::AlwaysTrue;
  if (!holds && op.getPredicate() != arith::CmpFPredicate::AlwaysFalse)
    return failure();
  rewriter.replaceOp(op, createScalarOrSplatConstant(rewriter, op.getLoc(), op.getType(), holds));
  return success();
}

/// Converts `Op` to what `build` makes of its converted operands and result type, unless that is
/// null.
template <typename Op, typename Build>
void addConversion(const TypeConverter &converter, RewritePatternSet &patterns, Build) {
  struct Pattern : OpConversionPattern<Op> {
    using OpConversionPattern<Op>::OpConversionPattern;
    LogicalResult matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                                  ConversionPatternRewriter &rewriter) const override {
      Type type = this->getTypeConverter()->convertType(op.getType());
      Value result = type ? Build()(op, adaptor.getOperands(), type, rewriter) : nullptr;
      if (result)
        rewriter.replaceOp(op, result);
      return success(result != nullptr);
    }
  };
  patterns.add<Pattern>(converter, patterns.getContext());
}

unsigned widthOf(Type type) { return getElementTypeOrSelf(type).getIntOrFloatBitWidth(); }

Value instruction(OpBuilder &builder, Operation *op, StringRef name, ValueRange operands, Type type,
                  ArrayRef<NamedAttribute> attributes = {}) {
  return builder.create(op->getLoc(), builder.getStringAttr(name), operands, type, attributes)
      ->getResult(0);
}

/// The outermost size of a buffer, where that alone is dynamic.
Value convertDim(memref::DimOp op, Value pointer, Type type, OpBuilder &builder) {
  auto memory = dyn_cast<MemRefType>(op.getSource().getType());
  std::optional<int64_t> axis = op.getConstantIndex();
  if (!memory || !axis || *axis < 0 || *axis >= memory.getRank())
    return nullptr;
  auto number = [&](int64_t value) {
    return spirv::ConstantOp::create(builder, op.getLoc(), type, IntegerAttr::get(type, value));
  };
  if (!memory.isDynamicDim(*axis))
    return number(memory.getDimSize(*axis));
  if (*axis != 0 || memory.getNumDynamicDims() != 1 || !memory.getLayout().isIdentity())
    return nullptr;
  Attribute member = builder.getArrayAttr({builder.getUnitAttr(), builder.getI64IntegerAttr(0)});
  Value length = instruction(builder, op, "spirv.x.ArrayLength", pointer, type,
                             builder.getNamedAttr(dialect::kArgsAttr, member));
  return spirv::UDivOp::create(builder, op.getLoc(), length,
                               number(ShapedType::getNumElements(memory.getShape().drop_front())));
}

} // namespace

void expandMissingOps(MLIRContext *context, ArrayRef<Operation *> ops) {
  RewritePatternSet patterns(context);
  patterns.add(expandClamp);
  patterns.add(expandIsFinite).add(expandIsNormal).add(expandSincos).add(expandTrivialComparison);
  math::populateExpansionPatterns(patterns, {"fpowi"});
  populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
    return name == "math.erf" || name == "math.erfc" || name == "math.cbrt";
  });
  vector::populateVectorContractLoweringPatterns(patterns, vector::VectorContractLowering::Dot);
  vector::populateVectorMultiReductionLoweringPatterns(
      patterns, vector::VectorMultiReductionLowering::InnerReduction);
  vector::populateVectorInterleaveLoweringPatterns(patterns);
  vector::populateVectorInterleaveToShufflePatterns(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);
  memref::populateFoldMemRefAliasOpPatterns(patterns);
  populateAffineToStdConversionPatterns(patterns);
  scf::ExecuteRegionOp::getCanonicalizationPatterns(patterns, context);
  // What is left over is reported by the conversion.
  (void)applyOpPatternsGreedily(ops, std::move(patterns),
                                GreedyRewriteConfig()
                                    .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps)
                                    .enableFolding(false)
                                    .enableConstantCSE(false));
}

void populateMissingOpConversion(const TypeConverter &converter, RewritePatternSet &patterns) {
  addConversion<math::TruncOp>(converter, patterns, [](auto op, auto x, Type type, auto &builder) {
    return instruction(builder, op, "spirv.x.GL.Trunc", x, type);
  });
  // GLSL.std.450 has no exponentials or trigonometry in 64 bits, and Vulkan counts bits only in 32.
  addConversion<math::Exp2Op>(converter, patterns, [](auto op, auto x, Type type, auto &builder) {
    return widthOf(type) <= 32 ? instruction(builder, op, "spirv.GL.Exp2", x, type) : nullptr;
  });
  addConversion<math::Atan2Op>(converter, patterns, [](auto op, auto x, Type type, auto &builder) {
    return widthOf(type) <= 32 ? instruction(builder, op, "spirv.x.GL.Atan2", x, type) : nullptr;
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
  addConversion<memref::DimOp>(converter, patterns, [](auto op, auto x, Type type, auto &builder) {
    return convertDim(op, x[0], type, builder);
  });
}

} // namespace spvrt::kernel
