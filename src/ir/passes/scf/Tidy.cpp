#include "ir/dialect/ExtensionOps.h"
#include "ir/passes/scf/Form.h"
#include "ir/passes/scf/Invariance.h"

#include "mlir/IR/PatternMatch.h"

namespace spvrt::scf {
namespace {

namespace spirv = mlir::spirv;
using mlir::Operation;
using mlir::Value;
using mlir::scf::WhileOp;

void tidyBlock(mlir::Block &block, Invariance &invariance);

Operation *dropResults(Operation *op, const llvm::BitVector &unused) {
  return unused.any() ? mlir::IRRewriter(op).eraseOpResults(op, unused) : op;
}

void tidySelection(Operation *op, Invariance &invariance) {
  llvm::BitVector unused;
  for (Value result : op->getResults())
    unused.push_back(result.use_empty());
  op = dropResults(op, unused);
  for (mlir::Region &region : op->getRegions()) {
    region.front().getTerminator()->eraseOperands(unused);
    tidyBlock(region.front(), invariance);
  }

  auto isEmpty = [](mlir::Region &region) { return llvm::hasSingleElement(region.front()); };
  if (op->getNumResults() != 0)
    return;
  if (llvm::all_of(op->getRegions(), isEmpty))
    op->erase();
  else if (mlir::isa<mlir::scf::IfOp>(op) && isEmpty(op->getRegion(1)))
    op->getRegion(1).front().erase();
}

void tidyLoop(WhileOp loop, Invariance &invariance) {
  tidyBlock(*loop.getAfterBody(), invariance);
  llvm::BitVector unused;
  for (auto [result, argument] : llvm::zip(loop.getResults(), loop.getAfterArguments()))
    unused.push_back(result.use_empty() && argument.use_empty());
  loop.getAfterBody()->eraseArguments(unused);
  llvm::BitVector operands(1); // The condition comes first.
  for (unsigned index = 0; index < unused.size(); ++index)
    operands.push_back(unused[index]);
  loop.getConditionOp()->eraseOperands(operands);
  loop = mlir::cast<WhileOp>(dropResults(loop, unused));
  tidyBlock(*loop.getBeforeBody(), invariance);

  // What starts the `before` region runs at least once, so a bound can be computed ahead.
  mlir::Block *before = loop.getBeforeBody();
  for (Operation &op : llvm::make_early_inc_range(before->without_terminator())) {
    if (!invariance.repeats(&op, loop))
      break;
    if (llvm::none_of(op.getOperands(),
                      [&](Value each) { return each.getParentBlock() == before; }))
      op.moveBefore(loop);
  }
  raiseToFor(loop, invariance);
}

/// Goes backwards, so that an op is seen after all that might have used it.
void tidyBlock(mlir::Block &block, Invariance &invariance) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (auto loop = mlir::dyn_cast<WhileOp>(op))
      tidyLoop(loop, invariance);
    else if (mlir::isa<mlir::scf::IfOp, mlir::scf::IndexSwitchOp>(op))
      tidySelection(&op, invariance);
    else if (op.use_empty() &&
             (mlir::isa<spirv::LogicalNotOp, spirv::ConstantOp, spirv::UndefOp>(op) ||
              dialect::hasName(&op, "arith.index_castui")))
      op.erase();
  }
}

} // namespace

void tidy(spirv::FuncOp function, Invariance &invariance) {
  tidyBlock(function.getBody().front(), invariance);
}

} // namespace spvrt::scf
