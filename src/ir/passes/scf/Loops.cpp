// Lifts a loop to `scf.while`.

#include "ir/passes/scf/Lifter.h"

namespace spvrt::scf {
namespace {

using flow::FlatBlock;
using mlir::Operation;
using mlir::Value;

bool returns(const FlatBlock &block) {
  return mlir::isa_and_nonnull<spirv::ReturnOp, spirv::ReturnValueOp>(block.terminator);
}

} // namespace

/// The `before` region runs up to the loop's last exit, and the `after` region has the rest.
State Lifter::emitLoop(Index header, State state) {
  Target first = positions[header], end = positions[flat.blocks[header].merge];
  auto inLoop = [&](Index block) { return positions[block] >= first && positions[block] < end; };
  auto stays = [&](Target target) {
    return target == first + order.size() || (target < order.size() && inLoop(order[target]));
  };
  Target lastExit = first;
  llvm::BitVector carried(slots.size());
  for (Target position = first; position < end; ++position) {
    const FlatBlock &block = flat.blocks[order[position]];
    carried |= slots.writtenIn(order[position]);
    if (returns(block) || !llvm::all_of(block.edges, [&](auto &edge) { return inLoop(edge.to); }))
      lastExit = position;
  }
  carried &= slots.liveAt(header);
  auto carriedIn = [&](const State &at) {
    return llvm::map_to_vector(llvm::to_vector(carried.set_bits()),
                               [&](Slot slot) { return read(slot, at); });
  };

  mlir::Location location = flat.blocks[header].construct->getLoc();
  mlir::OperationState creation(location, mlir::scf::WhileOp::getOperationName());
  creation.addOperands(carriedIn(state));
  creation.addRegion();
  creation.addRegion();
  Operation *op = builder.create(creation);
  copyControl(flat.blocks[header], op);
  mlir::Block *before = builder.createBlock(&op->getRegion(0));
  for (Slot slot : carried.set_bits())
    state.values[slot] = before->addArgument(slots.typeOf(slot), location);
  auto isPastExits = [&](const State &at) {
    auto staying = llvm::make_filter_range(llvm::make_first_range(at.targets), stays);
    return llvm::hasSingleElement(staying) && *staying.begin() > lastExit;
  };
  state = advance(emitBlock(header, std::move(state), {inLoop}), {inLoop, isPastExits});

  auto next = llvm::find_if(state.targets, [&](const auto &each) { return stays(each.first); });
  Value condition = next == state.targets.end() || !next->second
                        ? truth(next != state.targets.end())
                        : next->second;
  State inner = narrow(state, stays);
  State outer = narrow(state, [&](Target target) { return !stays(target); });
  llvm::SetVector<Value> forwarded;
  auto forEachValue = [](State &at, llvm::function_ref<void(Value &)> visit) {
    for (auto *map : {&at.targets, &at.values})
      for (Value &value : llvm::make_second_range(*map))
        if (value)
          visit(value);
  };
  for (State *side : {&inner, &outer})
    forEachValue(*side, [&](Value &value) {
      if (isInside(value, op))
        forwarded.insert(value);
    });
  mlir::ValueRange passed(forwarded.getArrayRef());
  mlir::scf::ConditionOp::create(builder, location, condition, passed);
  auto receive = [&](State &at, mlir::ValueRange copies) {
    forEachValue(at, [&](Value &value) {
      if (forwarded.contains(value))
        value = copies[llvm::find(forwarded, value) - forwarded.begin()];
    });
  };

  mlir::Block *after = builder.createBlock(&op->getRegion(1));
  for (Value value : forwarded)
    after->addArgument(value.getType(), location);
  receive(inner, after->getArguments());
  mlir::scf::YieldOp::create(builder, location, carriedIn(advance(std::move(inner), {inLoop})));

  op = withResults(op, passed.getTypes());
  receive(outer, op->getResults());
  builder.setInsertionPointToEnd(op->getBlock());
  return outer;
}

} // namespace spvrt::scf
