#include "ir/passes/cpu/Simplify.h"

#include "ir/passes/kernel/Expansions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace spvrt::cpu {
namespace {

using namespace mlir;
using namespace mlir::arith;
using kernel::Site;
using kernel::Term;
using kernel::Terms;

Terms extreme(const Site &site) {
  Term x = site[0], y = site[1];
  bool isMaximum = isa<MaxSIOp, MaxUIOp, MaxNumFOp>(site.op);
  Term left = isMaximum ? x : y, right = isMaximum ? y : x;
  if (x.isFloat())
    return {select(x.isNan() | (left < right), y, x)};
  CmpIPredicate less = isa<MaxSIOp, MinSIOp>(site.op) ? CmpIPredicate::slt : CmpIPredicate::ult;
  return {select({x.getBuilder(), CmpIOp::create(x.getBuilder(), less, left, right)}, y, x)};
}

void clearUpperBits(TruncIOp op) {
  if (!kernel::isCarried(op.getType()) || !op.getType().isInteger())
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op.getInMutable().assign(Term(builder, op.getIn()) &
                           llvm::maskTrailingOnes<uint64_t>(op.getType().getIntOrFloatBitWidth()));
}

} // namespace

void simplifyForCpp(ModuleOp root) {
  MLIRContext *context = root.getContext();
  context->loadDialect<scf::SCFDialect>();
  SmallVector<Operation *> ops;
  root.walk([&](Operation *op) {
    // The flags would ask for instructions that only a GPU has.
    if (auto flagged = dyn_cast<ArithFastMathInterface>(op))
      op->setAttr(flagged.getFastMathAttrName(), FastMathFlagsAttr::get(context, {}));
    // What is on vectors is an error, which should name the user's op.
    if ((isa_and_nonnull<ArithDialect>(op->getDialect()) &&
         !isa<ShapedType>(op->getResult(0).getType())) ||
        isa<scf::ForOp>(op))
      ops.push_back(op);
  });

  RewritePatternSet patterns(context);
  auto expansions = std::make_unique<kernel::Expansions>(context, kIndexWidth);
  kernel::addIntegerExpansions(*expansions, patterns);
  kernel::addFloatExpansions(*expansions);
  expansions->add<MaxSIOp, MaxUIOp, MinSIOp, MinUIOp, MaxNumFOp, MinNumFOp>(extreme);
  patterns.add(std::move(expansions));
  populateExpandScalingExtTruncPatterns(patterns);
  populateExpandF8E8M0Patterns(patterns);
  BitcastOp::getCanonicalizationPatterns(patterns, context);
  // What is left over is reported by the conversion.
  (void)applyOpPatternsGreedily(ops, std::move(patterns),
                                GreedyRewriteConfig()
                                    .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps)
                                    .enableFolding(false)
                                    .enableConstantCSE(false));
  root.walk(clearUpperBits);
}

} // namespace spvrt::cpu
