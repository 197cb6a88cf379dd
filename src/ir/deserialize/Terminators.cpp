// The terminators of a function's blocks, and the final form of its region ops.

#include "ir/deserialize/FunctionImporter.h"

#include "ir/dialect/Rules.h"

namespace spvrt::importer {

using enum spv::Op;
using Ending = Node::Ending;

void FunctionImporter::finish() {
  numberedResults.resize(placeholders.getNumArguments());
  for (const Region &region : regions)
    if (region.results.size() > 1)
      for (mlir::Value result : region.results)
        numberedResults.set(mlir::cast<mlir::BlockArgument>(result).getArgNumber());
  for (const Node &node : nodes)
    terminate(node);
  for (Index construct = 1; construct < regions.size(); ++construct)
    finishRegion(construct);
}

void FunctionImporter::terminate(const Node &node) {
  for (Index index : node.outgoing) {
    Edge &edge = edges[index];
    for (auto [position, value] : llvm::enumerate(edge.arguments))
      if (!value)
        value =
            constant(builder.getUnitAttr(), nodes[edge.to].block->getArgument(position).getType());
  }

  builder.setInsertionPointToEnd(node.block);
  switch (node.ending) {
  case Ending::MadeUp:
    createJump(module.nowhere, node)
        ->setAttr(module.key(dialect::kMadeUpAttr), builder.getUnitAttr());
    return;
  case Ending::Dispatch:
    createChoice(module.nowhere, node.flag, node);
    return;
  case Ending::Merge: {
    mlir::Operation *merge = builder.insert(
        module.make<spirv::MergeOp>(module.nowhere, {}, regions[node.construct].yields));
    if (size_t exits = tree.constructs[node.construct].earlyExits.size())
      merge->setAttr(module.key(dialect::kExitsAttr), builder.getI32IntegerAttr(exits));
    return;
  }
  case Ending::Original:
    break;
  }
  if (!node.outgoing.empty())
    return createBranch(node);

  const Instruction &instruction = *function.blocks[node.origin].terminator;
  importInstruction(instruction, [&](Id id) -> mlir::Value {
    for (size_t i = 0; i < instruction.operands.size(); ++i)
      if (instruction.operand(i) == id)
        return node.operands[i];
    return {};
  });
}

spirv::BranchOp FunctionImporter::createJump(mlir::Location location, const Node &node) {
  const Edge &edge = edges[node.outgoing[0]];
  auto op = module.make<spirv::BranchOp>(location, {}, edge.arguments, nodes[edge.to].block);
  builder.insert(op);
  return op;
}

spirv::BranchConditionalOp FunctionImporter::createChoice(mlir::Location location,
                                                          mlir::Value condition, const Node &node) {
  const Edge &first = edges[node.outgoing[0]], &second = edges[node.outgoing[1]];
  llvm::SmallVector<mlir::Value, 8> operands{condition};
  operands.append(first.arguments);
  operands.append(second.arguments);
  mlir::Block *targets[] = {nodes[first.to].block, nodes[second.to].block};
  auto op =
      module.make<spirv::BranchConditionalOp>(location, {}, operands, llvm::ArrayRef(targets));
  op.getProperties().operandSegmentSizes = {1, static_cast<int32_t>(first.arguments.size()),
                                            static_cast<int32_t>(second.arguments.size())};
  builder.insert(op);
  return op;
}

void FunctionImporter::createBranch(const Node &node) {
  const Instruction &branch = *function.blocks[node.origin].terminator;
  mlir::Location location = module.locationOf(branch);
  if (branch.opcode() == OpBranch) {
    createJump(location, node);
    return;
  }
  mlir::Value selector = node.operands.front();
  if (!selector)
    module.fail(branch, "its first operand is not a value");
  if (branch.opcode() == OpBranchConditional) {
    if (branch.operands.size() == 3) {
      createChoice(location, selector, node);
      return;
    }
    if (branch.operands.size() == 5 && (branch.operand(3) != 0 || branch.operand(4) != 0)) {
      createChoice(location, selector, node).getProperties().branch_weights =
          builder.getI32ArrayAttr(
              {static_cast<int32_t>(branch.operand(3)), static_cast<int32_t>(branch.operand(4))});
      return;
    }
  }

  llvm::SmallVector<mlir::Block *, 2> targets;
  llvm::SmallVector<mlir::ValueRange, 2> passed;
  for (Index edge : node.outgoing) {
    targets.push_back(nodes[edges[edge].to].block);
    passed.emplace_back(edges[edge].arguments);
  }
  llvm::SmallVector<mlir::Attribute> literals;
  for (size_t i = 2; i < branch.operands.size(); ++i)
    if (!branch.operands[i].isId())
      literals.push_back(module.literal(branch, i));

  if (branch.opcode() == OpSwitch) {
    bool isNumbered = false;
    for (mlir::ValueRange arguments : passed)
      for (mlir::Value argument : arguments)
        if (auto result = mlir::dyn_cast<mlir::BlockArgument>(argument))
          isNumbered |=
              result.getOwner() == &placeholders && numberedResults[result.getArgNumber()];
    llvm::SmallVector<llvm::APInt> cases;
    for (mlir::Attribute literal : literals)
      if (auto value = mlir::dyn_cast<mlir::IntegerAttr>(literal))
        cases.push_back(value.getValue());
    if (mlir::isa<mlir::IntegerType>(selector.getType()) && cases.size() == literals.size() &&
        dialect::fitsUpstreamSwitch(cases, isNumbered)) {
      spirv::SwitchOp::create(builder, location, selector, targets[0], passed[0], cases,
                              llvm::ArrayRef(targets).drop_front(),
                              llvm::ArrayRef(passed).drop_front());
      return;
    }
  }

  mlir::OperationState state(location, dialect::extensionOpName(module.identify(branch)));
  state.addOperands(selector);
  for (mlir::ValueRange arguments : passed)
    state.addOperands(arguments);
  state.addSuccessors(targets);
  state.addAttribute(dialect::kArgsAttr, builder.getArrayAttr(literals));
  builder.create(state);
}

void FunctionImporter::finishRegion(Index construct) {
  Region &region = regions[construct];
  const cfg::Block &header = function.blocks[tree.constructs[construct].header];
  if (!region.results.empty()) {
    llvm::SmallVector<mlir::Type> types(mlir::ValueRange(region.results).getTypes());
    builder.setInsertionPoint(region.op);
    mlir::Operation *op = builder.insert(mlir::Operation::create(
        region.op->getLoc(), region.op->getName(), types, {}, module.noAttrs, nullptr, {}, 1));
    op->getRegion(0).takeBody(region.op->getRegion(0));
    std::exchange(region.op, op)->erase();
    for (auto [placeholder, result] : llvm::zip(region.results, op->getResults()))
      placeholder.replaceAllUsesWith(result);
  }

  // Upstream has no place for parameters, and cannot parse what it prints for two bits.
  const Instruction &merge = *header.mergeInstruction;
  size_t operand = header.isLoopHeader() ? 2 : 1;
  uint32_t mask = merge.operand(operand);
  bool fits = merge.operands.size() == operand + 1 && (mask & (mask - 1)) == 0 &&
              (header.isLoopHeader() ? spirv::symbolizeLoopControl(mask).has_value()
                                     : spirv::symbolizeSelectionControl(mask).has_value());
  if (!fits) {
    mask = 0;
    nodes[region.out].block->back().setAttr(
        dialect::kControlAttr, builder.getArrayAttr(module.operandsOf(merge, operand).args));
  }
  if (auto loop = mlir::dyn_cast<spirv::LoopOp>(region.op))
    loop.setLoopControl(static_cast<spirv::LoopControl>(mask));
  else
    mlir::cast<spirv::SelectionOp>(region.op).setSelectionControl(
        static_cast<spirv::SelectionControl>(mask));
}

} // namespace spvrt::importer
