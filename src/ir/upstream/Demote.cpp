#include "ir/upstream/Demote.h"

namespace spvrt::upstream {
namespace {

namespace spirv = mlir::spirv;
using mlir::Operation;
using mlir::Value;

class Demoter {
public:
  explicit Demoter(spirv::FuncOp function) : function(function), builder(function) {}

  void run() {
    // Inner regions come first, so that what an outer one yields is a load by then.
    function.walk([&](Operation *op) {
      if (mlir::isa<spirv::SelectionOp, spirv::LoopOp>(op) && op->getNumResults() != 0)
        regions.push_back(op);
    });
    for (Operation *op : regions)
      demoteResults(op);
    llvm::SmallVector<mlir::Block *> blocks;
function.walk([&](mlir::Block *block) { blocks.push_back(block); });
for (mlir::Block *block : blocks) {
      separateEdgesTo(block);
      for (unsigned index = block->getNumArguments(); !block->isEntryBlock() && index-- > 0;)
        if (mlir::BlockArgument argument = block->getArgument(index); fitsVariable(argument))
          demoteArgument(argument);
}
  }

private:
  static bool fitsVariable(Value value) {
    auto pointer = mlir::dyn_cast<spirv::PointerType>(value.getType());
    return pointer ? pointer.getStorageClass() == spirv::StorageClass::PhysicalStorageBuffer
                   : !mlir::isa<spirv::ImageType, spirv::SampledImageType>(value.getType());
  }

  Value addVariable(mlir::Type type) {
    builder.setInsertionPointToStart(&function.front());
    auto variable = spirv::VariableOp::create(builder, function.getLoc(), spirv::PointerType::get(type, spirv::StorageClass::Function), spirv::StorageClass::Function, Value());
    if (mlir::isa<spirv::PointerType>(type))
      variable->setAttr("aliased_pointer", builder.getUnitAttr());
    return variable;
  }

  Value variableOf(mlir::BlockArgument argument) {
    Value &variable = variables[argument];
    return variable ? variable : variable = addVariable(argument.getType());
  }

  /// A merge block holds nothing but its terminator, so its arguments are loaded after the region.
  void demoteResults(Operation *op) {
    Operation *merge = op->getRegion(0).back().getTerminator();
    if (!llvm::all_of(merge->getOperands(), fitsVariable))
      return;
    for (auto [result, yielded] : llvm::zip(op->getResults(), merge->getOperands())) {
      Value variable;
      if (auto argument = mlir::dyn_cast<mlir::BlockArgument>(yielded); argument && argument.getOwner() == merge->getBlock()) {
        variable = variableOf(argument);
      } else if (op->isAncestor(yielded.getParentRegion()->getParentOp())) {
        variable = addVariable(yielded.getType());
        builder.setInsertionPointAfterValue(yielded);
        spirv::StoreOp::create(builder, op->getLoc(), variable, yielded);
      }
      builder.setInsertionPointAfter(op);
      result.replaceAllUsesWith(variable ? spirv::LoadOp::create(builder, op->getLoc(), variable) : yielded);
    }
    merge->setOperands({});
    builder.setInsertionPoint(op);
    mlir::OperationState state(op->getLoc(), op->getName(), {}, {}, op->getAttrs());
    state.addRegion()->takeBody(op->getRegion(0));
    builder.create(state);
    op->erase();
  }

  static mlir::SuccessorOperands operandsOf(mlir::BlockOperand &edge) {
  return mlir::cast<mlir::BranchOpInterface>(edge.getOwner()).getSuccessorOperands(edge.getOperandNumber());
}

/// An edge gets a block of its own if another from the same branch passes other values.
void separateEdgesTo(mlir::Block *block) {
  llvm::DenseMap<Operation *, llvm::SmallVector<Value>> passed;
  for (mlir::BlockOperand &edge : llvm::make_early_inc_range(block->getUses())) {
    mlir::SuccessorOperands operands = operandsOf(edge);
    llvm::SmallVector<Value> values(operands.getForwardedOperands());
    if (passed.try_emplace(edge.getOwner(), values).first->second == values)
      continue;
    operands.erase(0, values.size());
    edge.set(builder.createBlock(block->getParent(), std::next(edge.getOwner()->getBlock()->getIterator())));
    spirv::BranchOp::create(builder, edge.getOwner()->getLoc(), block, values);
  }
}

/// A store for an edge that is not taken does no harm, as the block's start is the only reader.
  void demoteArgument(mlir::BlockArgument argument) {
    mlir::Block *block = argument.getOwner();
    unsigned index = argument.getArgNumber();
    Value variable = variableOf(argument);
    for (mlir::BlockOperand &edge : block->getUses()) {
      auto operands = operandsOf(edge);
      builder.setInsertionPoint(endOf(edge.getOwner()));
      spirv::StoreOp::create(builder, argument.getLoc(), variable, operands[index]);
      operands.erase(index);
    }
    builder.setInsertionPointToStart(block);
    if (!argument.use_empty())
      argument.replaceAllUsesWith(spirv::LoadOp::create(builder, argument.getLoc(), variable));
    variables.erase(argument);
    block->eraseArgument(index);
  }

  /// The entry block of a region holds nothing but its branch.
  static Operation *endOf(Operation *branch) {
    return branch->getBlock()->isEntryBlock() && !mlir::isa<spirv::FuncOp>(branch->getParentOp()) ? branch->getParentOp() : branch;
  }

  spirv::FuncOp function;
  mlir::OpBuilder builder;
  llvm::SmallVector<Operation *> regions;
  llvm::DenseMap<Value, Value> variables;
};

} // namespace

void demoteToVariables(spirv::FuncOp function) { Demoter(function).run(); }

} // namespace spvrt::upstream
