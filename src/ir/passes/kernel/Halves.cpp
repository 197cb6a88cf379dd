// Floats of 16 bits on a target that lacks `Float16` or `Int16`.

#include "ir/passes/kernel/Expansions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;

bool isHalf(Type type) { return getElementTypeOrSelf(type).isF16(); }

/// On the bits, since a driver may flush the denormals that it unpacks.
Terms extendHalf(const Site &site) {
  Type single = Float32Type::get(site.op->getContext());
  Term bits = site[0].bits().resize(32), magnitude = bits & 0x7FFF, moved = magnitude << 13;
  Term denormal = (magnitude.apply("arith.uitofp", single) * 0x1p-24).bits();
  Term normal = select(magnitude >= 0x7C00, moved | 0x7F800000, moved + ((127 - 15) << 23));
  Term result = select(magnitude < 0x400, denormal, normal) | (bits & 0x8000) << 16;
  return {result.as(single).convert(site.type)};
}

/// Without `Int16`, only a pair of halves has an integer of its size.
Terms bitcastInPair(const Site &site) {
  ImplicitLocOpBuilder &builder = site[0].getBuilder();
  auto pair = VectorType::get(2, builder.getF16Type());
  if (site.type.isF16()) {
    Value both = spirv::BitcastOp::create(builder, pair, site[0].resize(32));
    return {{builder, spirv::CompositeExtractOp::create(builder, both, ArrayRef(0))}};
  }
  Value half = site[0];
  Value both = spirv::CompositeConstructOp::create(builder, pair, ValueRange{half, half});
  return {Term(builder, spirv::BitcastOp::create(builder, builder.getI32Type(), both)).resize(16)};
}

/// Computes in `f32` and rounds the result. For the basic operations, that gives the same bits.
struct ViaSinglePattern : OpTraitRewritePattern<OpTrait::Elementwise> {
  explicit ViaSinglePattern(MLIRContext *context) : OpTraitRewritePattern(context, /*benefit=*/5) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    if (isa<arith::BitcastOp, arith::SelectOp, arith::ExtFOp, arith::TruncFOp, arith::ScalingExtFOp,
            arith::ScalingTruncFOp>(op) ||
        (llvm::none_of(op->getOperandTypes(), isHalf) &&
         llvm::none_of(op->getResultTypes(), isHalf)) ||
        !carriesHalves(op))
      return failure();
    ImplicitLocOpBuilder builder(op->getLoc(), rewriter);
    Type single = builder.getF32Type();
    Operation *wide = op->clone();
    for (OpOperand &operand : wide->getOpOperands())
      if (isHalf(operand.get().getType()))
        operand.set(Term(builder, operand.get()).convert(single));
    builder.insert(wide);
    SmallVector<Value> results(wide->getResults());
    for (Value &result : results)
      if (isHalf(result.getType())) {
        auto vector = dyn_cast<VectorType>(result.getType());
        result.setType(vector ? vector.clone(single) : single);
        result = Term(builder, result).convert(builder.getF16Type());
      }
    rewriter.replaceOp(op, results);
    return success();
  }
};

} // namespace

void addHalfExpansions(Expansions &expansions, RewritePatternSet &patterns) {
  expansions.add<arith::ExtFOp>(extendHalf, [](Operation *op) {
    return isHalf(op->getOperand(0).getType()) && carriesHalves(op);
  });
  expansions.add<arith::BitcastOp>(bitcastInPair, [](Operation *op) {
    Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
    return (isHalf(from) || isHalf(to)) && !carriesHalves(op) &&
           isCarried(isHalf(from) ? to : from, op);
  });
  expansions.add<math::SqrtOp, math::RsqrtOp>(
      viaSingle, [](Operation *op) { return isOfHalves(op) && carriesHalves(op); });
  // Upstream's patterns for these work on the bits.
  expansions.add<math::CopySignOp, math::RoundOp>(viaSingle, [](Operation *op) {
    return isOfHalves(op) && isCarried(IntegerType::get(op->getContext(), 16), op);
  });
  patterns.add<ViaSinglePattern>(patterns.getContext());
}

} // namespace spvrt::kernel
