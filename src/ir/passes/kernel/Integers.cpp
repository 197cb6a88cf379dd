// Integer ops of arith at any width up to 64 bits.

#include "ir/passes/kernel/Expansions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;
using namespace mlir::arith;

bool lacksArithmetic(Type type, Operation *user) {
  return isCarried(type, user) || getElementTypeOrSelf(type).isInteger(1);
}

bool needsWidening(Operation *op) {
  // MLIR would fold these in 64 bits, whatever width an index has.
  if (getElementTypeOrSelf(op->getOperand(0)).isIndex())
    return !isa<AddIOp, SubIOp, MulIOp>(op);
  auto comparison = dyn_cast<CmpIOp>(op);
  if (!comparison)
    return lacksArithmetic(op->getOperand(0).getType(), op) ||
           lacksArithmetic(op->getResult(0).getType(), op);
  Type type = comparison.getLhs().getType();
  return llvm::is_contained({CmpIPredicate::eq, CmpIPredicate::ne}, comparison.getPredicate())
             ? isCarried(type, op)
             : lacksArithmetic(type, op);
}

bool readsSign(Operation *op) {
  using enum CmpIPredicate;
  if (auto comparison = dyn_cast<CmpIOp>(op))
    return llvm::is_contained({slt, sle, sgt, sge}, comparison.getPredicate());
  return isa<DivSIOp, RemSIOp, CeilDivSIOp, FloorDivSIOp, MaxSIOp, MinSIOp, ShRSIOp, SIToFPOp>(op);
}

Terms widen(const Site &site) {
  Terms wide(llvm::map_range(site.operands, [&](Term each) {
    return each.isFloat() ? each : each.resize(carrierWidth(each.width()), readsSign(site.op));
  }));
  if (isa<CmpIOp>(site.op) || !site.type.isInteger())
    return {site.redo(wide, site.type)};
  unsigned width = site.type.getIntOrFloatBitWidth();
  return {
      site.redo(wide, IntegerType::get(site.op->getContext(), carrierWidth(width))).resize(width)};
}

LogicalResult widenCounter(scf::ForOp loop, PatternRewriter &rewriter) {
  Value counter = loop.getInductionVar();
  if (!lacksArithmetic(counter.getType(), loop))
    return failure();
  ImplicitLocOpBuilder builder(loop.getLoc(), rewriter);
  // A step past the narrow type's end must not wrap in the wide one either.
  unsigned width = counter.getType().getIntOrFloatBitWidth(), wide = carrierWidth(width);
  rewriter.modifyOpInPlace(loop, [&] {
    for (OpOperand &bound : loop->getOpOperands().take_front(3))
      bound.set(Term(builder, bound.get()).resize(wide, !loop.getUnsignedCmp()));
    counter.setType(builder.getIntegerType(wide));
  });
  builder.setInsertionPointToStart(loop.getBody());
  Value narrow = Term(builder, counter).resize(width);
  rewriter.replaceAllUsesExcept(counter, narrow, narrow.getDefiningOp());
  return success();
}

Terms extendSign(const Site &site) {
  uint64_t sign = uint64_t{1} << (site[0].width() - 1);
  return {(site[0].resize(site.type.getIntOrFloatBitWidth()) ^ sign) - sign};
}

Terms castIndex(const Site &site) {
  return {site[0].resize(site.type.getIntOrFloatBitWidth(), isa<IndexCastOp>(site.op))};
}

/// Vulkan leaves OpSRem of a negative number undefined, and upstream's way around that takes the
/// smallest integer for a positive one.
Terms signedRemainder(const Site &site) {
  auto magnitude = [](Term x) { return select(x.isNegative(), -x, x); };
  Term dividend = magnitude(site[0]), rest = dividend % magnitude(site[1]);
  return {select(site[0].isNegative(), -rest, rest)};
}

Terms addWithCarry(const Site &site) {
  Term sum = site[0] + site[1];
  return {sum, sum < site[0]};
}

/// The upper half of a product, from the products of the operands' halves.
Term upperProduct(Term x, Term y, bool isSigned) {
  unsigned half = x.width() / 2;
  uint64_t mask = llvm::maskTrailingOnes<uint64_t>(half);
  Term x0 = x & mask, x1 = x >> half, y0 = y & mask, y1 = y >> half;
  Term middle = x1 * y0 + (x0 * y0 >> half), other = x0 * y1 + (middle & mask);
  Term upper = x1 * y1 + (middle >> half) + (other >> half);
  return isSigned ? upper - select(x.isNegative(), y, 0) - select(y.isNegative(), x, 0) : upper;
}

Terms multiplyExtended(const Site &site) {
  bool isSigned = isa<MulSIExtendedOp>(site.op);
  unsigned width = site[0].width(), wide = carrierWidth(width);
  Term x = site[0].resize(wide, isSigned), y = site[1].resize(wide, isSigned), lower = x * y;
  if (width == wide)
    return {lower, upperProduct(x, y, isSigned)};
  Term upper = lower >> width;
  if (2 * width > wide)
    upper = upper | upperProduct(x, y, isSigned) << (wide - width);
  return {lower.resize(width), upper.resize(width)};
}

} // namespace

void addIntegerExpansions(Expansions &expansions, RewritePatternSet &patterns) {
  expansions.add<AddIOp, SubIOp, MulIOp, DivUIOp, DivSIOp, CeilDivUIOp, CeilDivSIOp, FloorDivSIOp,
                 RemUIOp, RemSIOp, ShLIOp, ShRUIOp, ShRSIOp, MaxSIOp, MaxUIOp, MinSIOp, MinUIOp,
                 CmpIOp, SIToFPOp, UIToFPOp, FPToSIOp, FPToUIOp>(widen, needsWidening);
  expansions.add<ExtSIOp>(extendSign, [](Operation *op) {
    return isCarried(op->getOperand(0).getType(), op) || isCarried(op->getResult(0).getType(), op);
  });
  expansions.add<IndexCastOp, IndexCastUIOp>(
      castIndex, [width = expansions.indexWidth](Operation *op) {
        return !getElementTypeOrSelf(op->getOperand(0)).isInteger(width) &&
               !getElementTypeOrSelf(op->getResult(0)).isInteger(width);
      });
  expansions.add<RemSIOp>(signedRemainder);
  expansions.add<AddUIExtendedOp>(addWithCarry);
  expansions.add<MulSIExtendedOp, MulUIExtendedOp>(multiplyExtended, [](Operation *op) {
    Type type = getElementTypeOrSelf(op->getResult(0));
    return type.isIndex() || type.getIntOrFloatBitWidth() <= 64;
  });
  populateCeilFloorDivExpandOpsPatterns(patterns);
  patterns.add(widenCounter);
}

} // namespace spvrt::kernel
