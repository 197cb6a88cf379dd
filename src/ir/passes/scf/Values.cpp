// Moves instructions into the lifted body, with the values that their operands have there.

#include "ir/passes/scf/Lifter.h"

namespace spvrt::scf {

using mlir::Operation;
using mlir::Value;

/// Moves an op among those at the start of the function.
void Lifter::hoist(Operation *op) {
  mlir::Block &entry = function.getBody().front();
  if (lastHoisted)
    op->moveAfter(lastHoisted);
  else
    op->moveBefore(&entry, entry.begin());
  lastHoisted = op;
}

Value Lifter::undefined(mlir::Type type) {
  Value &value = undefinedValues[type];
  if (!value) {
    value = spirv::UndefOp::create(builder, builder.getUnknownLoc(), type);
    hoist(value.getDefiningOp());
  }
  return value;
}

Value Lifter::truth(bool which) {
  Value &value = truths[which];
  if (!value) {
    value = spirv::ConstantOp::create(builder, builder.getUnknownLoc(), builder.getI1Type(),
                                      builder.getBoolAttr(which));
    hoist(value.getDefiningOp());
  }
  return value;
}

Value Lifter::read(Slot slot, const State &state) {
  auto found = state.values.find(slot);
  return found == state.values.end() ? undefined(slots.typeOf(slot)) : found->second;
}

Value Lifter::valueOf(Value original, const State &state) {
  original = flat.resolve(original);
  if (Slot slot = slots.of(original); slot != kNone)
    return read(slot, state);
  Operation *op = original.getDefiningOp();
  if (op && flow::isGlobalValue(op)) {
    if (op->getBlock() != &function.getBody().front())
      hoist(op);
    return original;
  }
  const auto *recipe = slots.recipeOf(original);
  if (!recipe || op->getParentRegion()->isAncestor(builder.getInsertionBlock()->getParent()))
    return replaced.lookup_or(original, original);

  auto operands = llvm::map_to_vector(*recipe, [&](Value each) { return valueOf(each, state); });
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  return copy->getResult(0);
}

void Lifter::define(Value original, Value value, State &state) {
  if (Slot slot = slots.of(original); slot != kNone)
    state.values[slot] = value;
  else if (value != original)
    replaced[original] = value;
}

/// Handles an op on a promoted variable. False for any other op.
bool Lifter::emitAccess(Operation *op, State &state) {
  bool declares = mlir::isa<spirv::VariableOp>(op);
  const Access *access = declares                    ? slots.accessOf(op->getResult(0))
                         : op->getNumOperands() != 0 ? slots.accessOf(op->getOperand(0))
                                                     : nullptr;
  if (!access)
    return false;
  if (declares && op->getNumOperands() == 0) {
    state.values.erase(access->variable);
  } else if (mlir::isa<spirv::LoadOp>(op)) {
    Value value = read(access->variable, state);
    if (!access->path.empty())
      value = spirv::CompositeExtractOp::create(builder, op->getLoc(), value, access->path);
    define(op->getResult(0), value, state);
  } else if (!mlir::isa<spirv::AccessChainOp>(op)) {
    Value value = valueOf(op->getOperands().back(), state);
    if (!access->path.empty())
      value = spirv::CompositeInsertOp::create(builder, op->getLoc(), value,
                                               read(access->variable, state), access->path);
    state.values[access->variable] = value;
  }
  return true;
}

void Lifter::emitOp(Operation *op, State &state) {
  if (emitAccess(op, state))
    return;
  for (mlir::OpOperand &operand : op->getOpOperands())
    operand.set(valueOf(operand.get(), state));

  if (dialect::hasName(op, dialect::kPhiOp)) {
    // The phi is gone, and its value may be another's too. Only NonUniform must stay with it.
    if (mlir::Attribute flag = op->getAttr("non_uniform"))
      builder.create(op->getLoc(), builder.getStringAttr(dialect::kAnnotateOp), op->getOperands(),
                     {}, builder.getNamedAttr("non_uniform", flag));
    return;
  }
  if (auto variable = mlir::dyn_cast<spirv::VariableOp>(op)) {
    if (Value initial = variable.getInitializer()) {
      spirv::StoreOp::create(builder, op->getLoc(), variable, initial);
      variable.getInitializerMutable().clear();
    }
    return hoist(op);
  }
  op->moveBefore(builder.getInsertionBlock(), builder.getInsertionPoint());
  op->removeAttr(dialect::kOutsideAttr);
  // The body of a spirv.SpecConstantOperation uses values from around it.
  op->walk([&](Operation *nested) {
    for (mlir::OpOperand &operand : nested->getOpOperands())
      if (nested != op && !op->isAncestor(operand.get().getParentBlock()->getParentOp()))
        operand.set(valueOf(operand.get(), state));
  });
  for (Value result : op->getResults())
    define(result, result, state);
}

} // namespace spvrt::scf
