// The terminators of a function's blocks, and the final form of its region ops.

#include "deserialize/FunctionImporter.h"

namespace spvrt::importer {

using enum spv::Op;
using Ending = Node::Ending;

void FunctionImporter::finish() {
  for (const Region &region : regions)
    if (region.results.size() > 1)
      numberedResults.insert_range(region.results);
  for (const Node &node : nodes)
    terminate(node);
  for (Index construct = 1; construct < regions.size(); ++construct)
    finishRegion(construct);
}

void FunctionImporter::terminate(const Node &node) {
  for (Index index : node.outgoing) {
    Edge &edge = edges[index];
    for (auto [value, type] : llvm::zip(edge.arguments, nodes[edge.to].block->getArgumentTypes()))
      if (!value)
        value = constant(builder.getUnitAttr(), type);
  }
  auto target = [&](size_t i) { return nodes[edges[node.outgoing[i]].to].block; };
  auto passed = [&](size_t i) { return mlir::ValueRange(edges[node.outgoing[i]].arguments); };
  mlir::Location nowhere = builder.getUnknownLoc();

  builder.setInsertionPointToEnd(node.block);
  switch (node.ending) {
  case Ending::MadeUp:
    spirv::BranchOp::create(builder, nowhere, target(0), passed(0))
        ->setAttr(dialect::kMadeUpAttr, builder.getUnitAttr());
    return;
  case Ending::Dispatch:
    spirv::BranchConditionalOp::create(builder, nowhere, node.flag, target(0), passed(0), target(1),
                                       passed(1));
    return;
  case Ending::Merge: {
    auto merge = spirv::MergeOp::create(builder, nowhere, regions[node.construct].yields);
    if (size_t exits = tree.constructs[node.construct].earlyExits.size())
      merge->setAttr(dialect::kExitsAttr, builder.getI32IntegerAttr(exits));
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

void FunctionImporter::createBranch(const Node &node) {
  const Instruction &branch = *function.blocks[node.origin].terminator;
  mlir::Location location = module.locationOf(branch);
  llvm::SmallVector<mlir::Block *, 2> targets;
  llvm::SmallVector<mlir::ValueRange, 2> passed;
  for (Index edge : node.outgoing) {
    targets.push_back(nodes[edges[edge].to].block);
    passed.emplace_back(edges[edge].arguments);
  }
  if (branch.opcode() == OpBranch) {
    spirv::BranchOp::create(builder, location, targets[0], passed[0]);
    return;
  }
  mlir::Value selector = node.operands.front();
  if (!selector)
    module.fail(branch, "its first operand is not a value");

  llvm::SmallVector<mlir::Attribute> literals;
  for (size_t i = 2; i < branch.operands.size(); ++i)
    if (!branch.operands[i].isId())
      literals.push_back(module.literal(branch, i));

  if (branch.opcode() == OpBranchConditional) {
    std::optional<std::pair<uint32_t, uint32_t>> weights;
    if (literals.size() == 2 && (branch.operand(3) != 0 || branch.operand(4) != 0))
      weights = {branch.operand(3), branch.operand(4)};
    if (weights || literals.empty()) {
      spirv::BranchConditionalOp::create(builder, location, selector, targets[0], passed[0],
                                         targets[1], passed[1], weights);
      return;
    }
  } else {
    // Upstream prints a literal as unsigned but parses it as a signed 64-bit number, and does not
    // parse a forwarded operand of the form `%results#1`.
    bool parses = mlir::isa<mlir::IntegerType>(selector.getType());
    for (mlir::ValueRange arguments : passed)
      for (mlir::Value argument : arguments)
        parses &= !numberedResults.contains(argument);
    llvm::SmallVector<llvm::APInt> cases;
    for (mlir::Attribute literal : literals)
      if (auto value = mlir::dyn_cast<mlir::IntegerAttr>(literal))
        if (value.getValue().isIntN(63))
          cases.push_back(value.getValue());
    if (parses && cases.size() == literals.size()) {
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
    mlir::OperationState state(region.op->getLoc(), region.op->getName());
    state.addTypes(mlir::ValueRange(region.results).getTypes());
    state.addRegion();
    builder.setInsertionPoint(region.op);
    mlir::Operation *op = builder.create(state);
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
