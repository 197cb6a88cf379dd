#include "ir/passes/scf/Form.h"
#include "ir/passes/scf/Lifter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace spvrt::scf {
namespace {

using flow::FlatBlock;
using flow::FlatEdge;
using mlir::Operation;
using mlir::Value;

/// The code after an early exit is nested in the other arm, because a driver schedules it
/// differently behind a flag, which changes the signs of NaNs. Past this many, exits in a row are
/// guarded by flags, so that they do not nest without bound.
constexpr unsigned kMostContinuedArms = 16;

} // namespace

Operation *withResults(Operation *op, mlir::TypeRange types) {
  mlir::OperationState state(op->getLoc(), op->getName(), op->getOperands(), types, op->getAttrs());
  for (mlir::Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *result = mlir::OpBuilder(op).create(state);
  op->erase();
  return result;
}

bool isInside(Value value, Operation *op) {
  return op->isAncestor(value.getParentBlock()->getParentOp());
}

Lifter::Lifter(spirv::FuncOp function, flow::FlatFunction &flat, bool keepsReturns)
    : function(function), flat(flat), slots(function, flat), builder(function.getContext()),
      positions(flat.blocks.size()), parentCounts(flat.blocks.size()) {
  cfg::Digraph graph = flat.graph(true);
  dominators = cfg::dominators(graph);
  order = graph.reversePostOrder();
  returnTarget = 2 * order.size();
  returnsAtEnd = order.size() == 1 || !keepsReturns;
  for (auto [position, block] : llvm::enumerate(order))
    positions[block] = position;
  for (Index block : order) {
    const FlatBlock &self = flat.blocks[block];
    llvm::SmallSetVector<Index, 4> targets;
    for (const FlatEdge &edge : self.edges)
      if (positions[edge.to] > positions[block] && targets.insert(edge.to))
        ++parentCounts[edge.to];
    for (Index declared : {self.merge, self.continueTarget})
      if (declared != kNone && declared != block)
        parentCounts[declared] += 2;
  }
}

mlir::LogicalResult Lifter::run() {
  for (Index block : order)
    for (const FlatEdge &edge : flat.blocks[block].edges)
      if (positions[edge.to] <= positions[block] && flat.blocks[edge.to].continueTarget == kNone)
        return flat.blocks[block].terminator->emitOpError(
            "closes a loop that has no merge instruction, which cannot be lifted");

  mlir::Block &entry = function.getBody().front();
  entry.splitBlock(entry.begin());
  builder.setInsertionPointToEnd(&entry);
  State end = advance({{{0, nullptr}}}, {[](Index) { return true; }});
  if (function.getNumResults() == 0)
    spirv::ReturnOp::create(builder, builder.getUnknownLoc());
  else if (returnsAtEnd)
    spirv::ReturnValueOp::create(builder, builder.getUnknownLoc(), read(Slots::kResult, end));
  else
    builder.create(builder.getUnknownLoc(), builder.getStringAttr(kUnreachableOp), {});

  for (mlir::Block &old : llvm::drop_begin(function.getBody()))
    old.dropAllReferences();
  while (&function.getBody().back() != &entry)
    function.getBody().back().erase();
  return mlir::success();
}

State Lifter::advance(State state, Extent extent) {
  while (!extent.isDone || !extent.isDone(state)) {
    auto next = llvm::find_if(state.targets, [&](const auto &entry) {
      return entry.first < order.size() && extent.scope(order[entry.first]);
    });
    if (next == state.targets.end())
      break;
    Target target = next->first;
    if (state.targets.size() != 1)
      state = emitGuarded(std::move(state), target, extent.scope);
    else if (flat.blocks[order[target]].continueTarget != kNone)
      state = emitLoop(order[target], std::move(state));
    else
      state = emitBlock(order[target], std::move(state), extent);
  }
  return state;
}

State Lifter::narrow(State state, llvm::function_ref<bool(Target)> keep) {
  std::erase_if(state.targets, [&](const auto &entry) { return !keep(entry.first); });
  if (state.targets.size() == 1)
    state.targets.begin()->second = nullptr;
  // A variable keeps its value where nothing reads it, as it did in memory. An undefined one in its
  // place would let a driver rearrange float operations that it left alone in the original.
  std::erase_if(state.values, [&](const auto &entry) {
    return !slots.isVariable(entry.first) &&
           llvm::none_of(llvm::make_first_range(state.targets), [&](Target target) {
             return target == returnTarget
                        ? entry.first == Slots::kResult
                        : slots.liveAt(order[target % order.size()]).test(entry.first);
           });
  });
  return state;
}

/// The guard ends where control divides again, so that many exits in a row do not nest.
State Lifter::emitGuarded(State state, Target target, Scope scope) {
  auto op = mlir::scf::IfOp::create(builder, builder.getUnknownLoc(), mlir::TypeRange(),
                                    state.targets[target], true, true);
  builder.setInsertionPointToEnd(op.thenBlock());
  std::array<State, 2> arms{advance(narrow(state, [&](Target each) { return each == target; }),
                                    {[&](Index block) {
                                       return scope(block) &&
                                              dominators.contains(order[target], block);
                                     },
                                     [](const State &inner) { return inner.targets.size() != 1; }}),
                            narrow(state, [&](Target each) { return each != target; })};
  // Another target's flag is false here, and stays right unless the guarded code leads there too.
  std::erase_if(state.targets,
                [&](const auto &each) { return arms[0].targets.contains(each.first); });
  return join(op, arms, state.targets);
}

void Lifter::take(Index from, const FlatEdge &edge, Value flag, const State &at, State &next) {
  bool isBackEdge = positions[edge.to] <= positions[from];
  next.targets[positions[edge.to] + (isBackEdge ? order.size() : 0)] = flag;
  for (auto [phi, value] : llvm::zip(flat.blocks[edge.to].phis, edge.arguments))
    if (slots.of(phi) != kNone)
      next.values[slots.incoming(phi)] = valueOf(value, at);
}

State Lifter::emitBlock(Index index, State state, Extent extent) {
  const FlatBlock &block = flat.blocks[index];
  state.targets.clear();
  for (Value phi : block.phis)
    if (slots.of(phi) != kNone)
      state.values[slots.of(phi)] = read(slots.incoming(phi), state);
  if (block.label && block.label->hasAttr(dialect::kTagAttr)) // An instruction names this block.
    emitOp(block.label, state);
  for (llvm::ArrayRef<Operation *> ops :
       {llvm::ArrayRef<Operation *>(block.before), llvm::ArrayRef<Operation *>(block.body),
        llvm::ArrayRef<Operation *>(block.after)})
    for (Operation *op : ops)
      emitOp(op, state);

  if (block.edges.empty())
    return emitExit(block.terminator, std::move(state));
  bool isSwitch = block.terminator && flow::casesOf(block.terminator);
  if (isSwitch || (block.merge != kNone && block.continueTarget == kNone))
    return emitSelection(index, state, extent);

  if (block.edges.size() == 1 || block.edges[0].to == block.edges[1].to) {
    take(index, block.edges[0], nullptr, state, state);
  } else {
    Value condition = valueOf(block.terminator->getOperand(0), state);
    take(index, block.edges[0], condition, state, state);
    take(index, block.edges[1],
         spirv::LogicalNotOp::create(builder, block.terminator->getLoc(), condition), state, state);
  }
  return narrow(std::move(state), [](Target) { return true; });
}

State Lifter::emitExit(Operation *terminator, State state) {
  auto operands = llvm::map_to_vector(terminator->getOperands(),
                                      [&](Value each) { return valueOf(each, state); });
  if (returnsAtEnd && mlir::isa<spirv::ReturnOp, spirv::ReturnValueOp>(terminator)) {
    state.targets[returnTarget] = nullptr;
    if (!operands.empty())
      state.values[Slots::kResult] = operands[0];
  } else {
    builder
        .create(terminator->getLoc(), builder.getStringAttr(dialect::kExitOp), operands, {},
                terminator->getAttrs())
        ->setAttr(kExitNameAttr, terminator->getName().getIdentifier());
  }
  return narrow(std::move(state), [](Target) { return true; });
}

State Lifter::emitSelection(Index index, const State &state, Extent extent) {
  const FlatBlock &block = flat.blocks[index];
  mlir::Location location = block.terminator->getLoc();
  Value selector = valueOf(block.terminator->getOperand(0), state);
  llvm::SmallVector<const FlatEdge *> edges{&block.edges[0]};
  Operation *op = nullptr;
  if (std::optional<llvm::SmallVector<llvm::APInt>> literals = flow::casesOf(block.terminator)) {
    llvm::SmallVector<int64_t> cases;
    for (auto [literal, edge] : llvm::zip(*literals, llvm::drop_begin(block.edges))) {
      if (edge.to != block.edges[0].to) {
        cases.push_back(literal.getZExtValue());
        edges.push_back(&edge);
      }
    }
    if (mlir::Type type = selector.getType(); !type.isSignlessInteger())
      selector = spirv::BitcastOp::create(
          builder, location, builder.getIntegerType(type.getIntOrFloatBitWidth()), selector);
    selector =
        mlir::arith::IndexCastUIOp::create(builder, location, builder.getIndexType(), selector);
    op = mlir::scf::IndexSwitchOp::create(builder, location, mlir::TypeRange(), selector, cases,
                                          cases.size());
  } else {
    edges.push_back(&block.edges[1]);
    op = mlir::scf::IfOp::create(builder, location, mlir::TypeRange(), selector);
  }
  copyControl(block, op);

  // A block that several arms lead to is left pending, and follows the op under a guard.
  llvm::SmallDenseMap<Index, unsigned> armCounts;
  for (const FlatEdge *edge : edges)
    ++armCounts[edge->to];
  std::vector<State> arms;
  for (auto [edge, region] : llvm::zip(edges, op->getRegions())) {
    builder.createBlock(&region);
    State arm = state;
    take(index, *edge, nullptr, state, arm);
    Index start = edge->to;
    bool isOwn = parentCounts[start] == 1 && armCounts[start] == 1;
    arms.push_back(advance(narrow(std::move(arm), [](Target) { return true; }), {[&](Index each) {
                             return isOwn && dominators.contains(start, each);
                           }}));
  }
  continueInArm(index, op, arms, extent);
  return join(op, arms);
}

/// If one arm of an `if` leaves early and only the other reaches the merge block, what follows goes
/// into that other arm, and needs no flag. Not so in a switch, whose invocations may come together
/// again only at its end.
void Lifter::continueInArm(Index header, Operation *op, llvm::MutableArrayRef<State> arms,
                           Extent extent) {
  Index merge = flat.blocks[header].merge;
  if (!mlir::isa<mlir::scf::IfOp>(op) || continuedArms == kMostContinuedArms)
    return;
  auto leaves = [&](Target target) {
    return target >= order.size() || !dominators.contains(header, order[target]);
  };
  for (unsigned side : {0, 1}) {
    State &arm = arms[side], &other = arms[1 - side];
    if (arm.targets.size() != 1 || arm.targets.begin()->first != positions[merge] ||
        leaves(positions[merge]) || other.targets.empty() ||
        !llvm::all_of(llvm::make_first_range(other.targets), leaves))
      continue;
    builder.setInsertionPointToEnd(&op->getRegion(side).front());
    ++continuedArms;
    arm =
        advance(std::move(arm),
                {[&](Index each) { return extent.scope(each) && dominators.contains(merge, each); },
                 extent.isDone});
    --continuedArms;
    return;
  }
}

/// Ends the regions of `op`, one for each arm, and makes results of whatever differs between them.
State Lifter::join(Operation *op, llvm::MutableArrayRef<State> arms,
                   const std::map<Target, Value> &unchanged) {
  builder.setInsertionPoint(op);
  State joined;
  for (const State &arm : arms) {
    joined.targets.insert(arm.targets.begin(), arm.targets.end());
    joined.values.insert(arm.values.begin(), arm.values.end());
  }

  llvm::SmallVector<Value *> results;
  llvm::SmallVector<llvm::SmallVector<Value>> yields(arms.size());
  auto addResult = [&](Value &result, llvm::function_ref<Value(const State &)> valueIn) {
    results.push_back(&result);
    for (auto [arm, values] : llvm::zip(arms, yields))
      values.push_back(valueIn(arm));
  };
  for (auto &[target, flag] : joined.targets) {
    auto flagIn = [&](const State &arm) {
      auto found = arm.targets.find(target);
      return found != arm.targets.end() && found->second ? found->second
                                                         : truth(found != arm.targets.end());
    };
    if (joined.targets.size() == 1 || unchanged.contains(target))
      flag = joined.targets.size() == 1 ? nullptr : unchanged.at(target);
    else if (mlir::isa<mlir::scf::IfOp>(op) && flagIn(arms[0]) == truth(true) &&
             flagIn(arms[1]) == truth(false))
      flag = op->getOperand(0);
    else
      addResult(flag, flagIn);
  }
  for (auto &[slot, value] : joined.values)
    if (isInside(value, op) || llvm::any_of(arms, [&](const State &arm) {
          return arm.values.contains(slot) && arm.values.at(slot) != value;
        }))
      addResult(value, [&](const State &arm) { return read(slot, arm); });

  for (auto [region, values] : llvm::zip(op->getRegions(), yields)) {
    builder.setInsertionPointToEnd(&region.front());
    mlir::scf::YieldOp::create(builder, builder.getUnknownLoc(), values);
  }
  op = withResults(op, mlir::ValueRange(yields.front()).getTypes());
  for (auto [place, result] : llvm::zip(results, op->getResults()))
    *place = result;
  builder.setInsertionPointToEnd(op->getBlock());
  return joined;
}

void Lifter::copyControl(const FlatBlock &header, Operation *op) {
  if (!header.construct)
    return;
  mlir::Attribute control =
      header.construct->getRegion(0).back().back().getAttr(dialect::kControlAttr);
  auto loop = mlir::dyn_cast<spirv::LoopOp>(header.construct);
  std::string plain =
      loop ? spirv::stringifyLoopControl(loop.getLoopControl())
           : spirv::stringifySelectionControl(
                 mlir::cast<spirv::SelectionOp>(header.construct).getSelectionControl());
  if (control || plain != "None")
    op->setAttr(dialect::kControlAttr, control ? control : builder.getStrArrayAttr({plain}));
}

} // namespace spvrt::scf
