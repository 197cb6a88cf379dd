// SCF to selections and loops. Values are carried as block arguments, whose types are those of the
// values passed, so nothing goes through memory and a loop of no trips yields its initial values.

#include "ir/dialect/Attributes.h"
#include "ir/dialect/ExtensionOps.h"
#include "ir/passes/scf/Form.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace spvrt::scf {
namespace {

namespace spirv = mlir::spirv;
using mlir::Block;
using mlir::Operation;
using mlir::Value;
using mlir::ValueRange;

/// A selection or a loop under construction, in place of an SCF op.
class Construct {
public:
  Construct(Operation *original, bool isLoop, mlir::TypeRange results)
      : builder(original), location(original->getLoc()), original(original) {
    op = isLoop ? spirv::LoopOp::create(builder, location, results, spirv::LoopControl::None)
                      .getOperation()
                : spirv::SelectionOp::create(builder, location, results,
                                             spirv::SelectionControl::None);
    entry = builder.createBlock(&op->getRegion(0));
    out = addBlock(results);
    auto merge = spirv::MergeOp::create(builder, location, out->getArguments());
    if (mlir::Attribute control = original->getAttr(dialect::kControlAttr))
      merge->setAttr(dialect::kControlAttr, control);
  }

  /// Adds a block before the last one, and moves the builder into it.
  Block *addBlock(mlir::TypeRange types) {
    mlir::Region &body = op->getRegion(0);
    return builder.createBlock(&body, out ? out->getIterator() : body.end(), types,
                               llvm::SmallVector<mlir::Location>(types.size(), location));
  }

  Block *adopt(mlir::Region &region) {
    Block *block = &region.front();
    block->moveBefore(out);
    return block;
  }

  /// Replaces the terminator of an adopted block by a branch with the same operands.
  void redirect(Block *block, Block *target) {
    Operation *yield = block->getTerminator();
    branch(block, target, yield->getOperands());
    yield->erase();
  }

  void branch(Block *from, Block *to, ValueRange values) {
    builder.setInsertionPointToEnd(from);
    spirv::BranchOp::create(builder, location, to, values);
  }

  void finish() {
    original->replaceAllUsesWith(op);
    original->erase();
  }

  mlir::OpBuilder builder;
  mlir::Location location;
  Block *entry = nullptr;
  Block *out = nullptr;

private:
  Operation *original;
  Operation *op;
};

void lowerIf(mlir::scf::IfOp op) {
  Construct selection(op, false, op.thenYield().getOperandTypes());
  std::array<Block *, 2> arms{selection.out, selection.out};
  for (auto [region, arm] : llvm::zip(op->getRegions(), arms))
    if (!region.empty())
      selection.redirect(arm = selection.adopt(region), selection.out);
  selection.builder.setInsertionPointToEnd(selection.entry);
  spirv::BranchConditionalOp::create(selection.builder, op.getLoc(), op.getCondition(), arms[0],
                                     ValueRange(), arms[1], ValueRange());
  selection.finish();
}

mlir::LogicalResult lowerSwitch(mlir::scf::IndexSwitchOp op) {
  // SPIR-V has no index type, so the selector is the integer that the index was made from.
  Operation *cast = op.getArg().getDefiningOp();
  if (!mlir::isa_and_nonnull<mlir::arith::IndexCastUIOp, mlir::arith::IndexCastOp,
                             mlir::UnrealizedConversionCastOp>(cast) ||
      !mlir::isa<mlir::IntegerType>(cast->getOperand(0).getType()))
    return op.emitOpError("needs a selector that is cast from an integer");
  Value selector = cast->getOperand(0);
  bool isSigned = !mlir::isa<mlir::arith::IndexCastUIOp>(cast);
  // `canonicalize` casts a boolean straight to an index, but no switch takes one.
  if (selector.getType().isInteger(1)) {
    mlir::OpBuilder builder(op);
    auto number = [&](int32_t value) {
      return spirv::ConstantOp::create(builder, op.getLoc(), builder.getI32Type(),
                                       builder.getI32IntegerAttr(value));
    };
    selector = spirv::SelectOp::create(builder, op.getLoc(), selector, number(isSigned ? -1 : 1),
                                       number(0));
  }
  unsigned width = selector.getType().getIntOrFloatBitWidth();

  Construct selection(op, false, op.getDefaultBlock().getTerminator()->getOperandTypes());
  llvm::SmallVector<llvm::APInt> literals;
  llvm::SmallVector<Block *> targets;
  for (auto [literal, region] : llvm::zip(op.getCases(), op.getCaseRegions())) {
    if (isSigned ? !llvm::isIntN(width, literal) : !llvm::isUIntN(width, literal))
      continue; // The selector never has this value.
    literals.push_back(llvm::APInt(64, literal).trunc(width));
    selection.redirect(targets.emplace_back(selection.adopt(region)), selection.out);
  }
  Block *otherwise = selection.adopt(op.getDefaultRegion());
  selection.redirect(otherwise, selection.out);
  selection.builder.setInsertionPointToEnd(selection.entry);
  spirv::SwitchOp::create(selection.builder, op.getLoc(), selector, otherwise, ValueRange(),
                          literals, targets, llvm::SmallVector<ValueRange>(targets.size()));
  selection.finish();
  if (cast->use_empty())
    cast->erase();
  return mlir::success();
}

void lowerFor(mlir::scf::ForOp op) {
  Construct loop(op, true, op.getInitArgs().getTypes());
  mlir::OpBuilder &builder = loop.builder;
  llvm::SmallVector<Value> initial{op.getLowerBound()};
  llvm::append_range(initial, op.getInitArgs());

  Block *header = loop.addBlock(ValueRange(initial).getTypes());
  Value counter = header->getArgument(0);
  Value more =
      op.getUnsignedCmp()
          ? Value(spirv::ULessThanOp::create(builder, loop.location, counter, op.getUpperBound()))
          : spirv::SLessThanOp::create(builder, loop.location, counter, op.getUpperBound());
  Block *body = loop.adopt(op.getRegion());
  for (auto [argument, value] : llvm::zip(body->getArguments(), header->getArguments()))
    argument.replaceAllUsesWith(value);
  body->eraseArguments(0, body->getNumArguments());
  spirv::BranchConditionalOp::create(builder, loop.location, more, body, ValueRange(), loop.out,
                                     header->getArguments().drop_front());

  Block *latch = loop.addBlock(op.getInitArgs().getTypes());
  llvm::SmallVector<Value> next{
      spirv::IAddOp::create(builder, loop.location, counter, op.getStep())};
  llvm::append_range(next, latch->getArguments());
  loop.branch(latch, header, next);
  loop.redirect(body, latch);
  loop.branch(loop.entry, header, initial);
  loop.finish();
}

void lowerWhile(mlir::scf::WhileOp op) {
  mlir::scf::ConditionOp condition = op.getConditionOp();
  Construct loop(op, true, condition.getArgs().getTypes());
  Block *header = loop.adopt(op.getBefore());
  Block *body = loop.adopt(op.getAfter());
  // The continue construct stays empty, since nothing in it may discard.
  Block *latch = loop.addBlock(op.getInits().getTypes());
  loop.branch(latch, header, latch->getArguments());
  loop.redirect(body, latch);
  loop.builder.setInsertionPoint(condition);
  spirv::BranchConditionalOp::create(loop.builder, condition.getLoc(), condition.getCondition(),
                                     body, condition.getArgs(), loop.out, condition.getArgs());
  condition.erase();
  loop.branch(loop.entry, header, op.getInits());
  loop.finish();
}

/// Ends the block at a `spirv.x.exit`. What follows becomes a block that nothing reaches.
mlir::LogicalResult lowerExit(Operation *op) {
  auto name = mlir::dyn_cast_or_null<mlir::StringAttr>(op->removeAttr(kExitNameAttr));
  if (!name)
    return op->emitOpError("needs the name of a terminator in '") << kExitNameAttr << "'";
  Block *block = op->getBlock();
  Block *rest = block->splitBlock(op->getNextNode());
  bool isRefused = name == spirv::UnreachableOp::getOperationName() && block->isEntryBlock();
  mlir::OperationState state(op->getLoc(),
                             isRefused ? llvm::StringRef(kUnreachableOp) : name.getValue(),
                             op->getOperands(), {}, op->getAttrs());
  mlir::OpBuilder(op).create(state);
  op->erase();
  if (llvm::hasSingleElement(*rest))
    rest->erase();
  return mlir::success();
}

} // namespace

mlir::LogicalResult lowerControlFlow(Operation *root) {
  llvm::SmallVector<Operation *> structured, exits;
  root->walk([&](Operation *op) {
    if (mlir::isa<mlir::scf::IfOp, mlir::scf::IndexSwitchOp, mlir::scf::ForOp, mlir::scf::WhileOp>(
            op))
      structured.push_back(op);
    else if (dialect::hasName(op, dialect::kExitOp))
      exits.push_back(op);
  });
  for (Operation *op : structured) {
    if (auto selection = mlir::dyn_cast<mlir::scf::IfOp>(op))
      lowerIf(selection);
    else if (auto counted = mlir::dyn_cast<mlir::scf::ForOp>(op))
      lowerFor(counted);
    else if (auto loop = mlir::dyn_cast<mlir::scf::WhileOp>(op))
      lowerWhile(loop);
    else if (mlir::failed(lowerSwitch(mlir::cast<mlir::scf::IndexSwitchOp>(op))))
      return mlir::failure();
  }
  return mlir::success(llvm::all_of(llvm::reverse(exits),
                                    [](Operation *op) { return mlir::succeeded(lowerExit(op)); }));
}

} // namespace spvrt::scf
