#include "ir/passes/kernel/Branches.h"

#include "ir/passes/kernel/Term.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/RegionUtils.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;

/// Leaves `region` with poison, for a place that control never gets to.
FailureOr<Operation *> createExit(OpBuilder &builder, Location at, Region &region) {
  Operation *parent = region.getParentOp();
  auto function = dyn_cast<FunctionOpInterface>(parent);
  SmallVector<Value> results;
  for (Type type :
       function ? TypeRange(function.getResultTypes()) : TypeRange(parent->getResultTypes()))
    results.push_back(ub::PoisonOp::create(builder, at, type));
  if (isa<gpu::GPUFuncOp>(parent))
    return gpu::ReturnOp::create(builder, at, results).getOperation();
  if (isa<func::FuncOp>(parent))
    return func::ReturnOp::create(builder, at, results).getOperation();
  if (isa<scf::ExecuteRegionOp>(parent))
    return scf::YieldOp::create(builder, at, results).getOperation();
  return parent->emitOpError("has a path that never leaves it, which cannot be structurized");
}

/// Upstream can end only a `func.func` after an endless loop.
struct Structurizer : ControlFlowToSCFTransformation {
  FailureOr<Operation *> createUnreachableTerminator(Location at, OpBuilder &builder,
                                                     Region &region) override {
    return createExit(builder, at, region);
  }
};

/// Upstream casts the flag to an `index`, which here has 32 bits and a sign. A flag with cases
/// that would not survive this is replaced by the position of its case.
void narrowFlag(cf::SwitchOp op) {
  auto cases = op.getCaseValuesAttr();
  if (!cases || (op.getFlag().getType().getWidth() <= 32 &&
                 llvm::all_of(cases, [](const APInt &each) { return each.isIntN(31); })))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Term flag(builder, op.getFlag());
  Term position(builder, arith::ConstantIntOp::create(builder, cases.size(), 32));
  for (auto [index, literal] : llvm::enumerate(cases)) {
    Term wanted(builder,
                arith::ConstantOp::create(builder, builder.getIntegerAttr(flag.type(), literal)));
    position = select(flag == wanted, index, position);
  }
  op.getFlagMutable().assign(position);
  op.setCaseValuesAttr(builder.getI32VectorAttr(llvm::to_vector(llvm::seq<int32_t>(cases.size()))));
}

LogicalResult structurize(Region &region) {
  IRRewriter rewriter(region.getContext());
  (void)eraseUnreachableBlocks(rewriter, region);
  for (Block &block : region) {
    Operation *last = block.getTerminator();
    if (auto choice = dyn_cast<cf::SwitchOp>(last))
      narrowFlag(choice);
    if (!isa<ub::UnreachableOp>(last))
      continue;
    // Exits of different kinds would be left with a branch between them.
    rewriter.setInsertionPoint(last);
    if (failed(createExit(rewriter, last->getLoc(), region)))
      return failure();
    last->erase();
  }
  Structurizer structurizer;
  DominanceInfo dominance;
  return transformCFGToSCF(region, structurizer, dominance);
}

} // namespace

LogicalResult structurizeBranches(Operation *root) {
  // Inner regions come first, since an outer one erases the blocks that nothing reaches.
  SmallVector<Region *> regions;
  root->walk([&](Region *region) {
    if (llvm::any_of(*region, [](Block &block) {
          return !block.empty() &&
                 isa<cf::BranchOp, cf::CondBranchOp, cf::SwitchOp, ub::UnreachableOp>(block.back());
        }))
      regions.push_back(region);
  });
  return success(llvm::all_of(regions, [](Region *each) { return succeeded(structurize(*each)); }));
}

} // namespace spvrt::kernel
