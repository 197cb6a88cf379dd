// The SSA value of an id at the place where it is used.
//
// SPIR-V lets a value be used wherever its block dominates. MLIR also confines it to its region,
// and sees edges where SPIR-V has only unreachable code. Such a value is carried to its use through
// region results and block arguments, which export recognizes by their having only one value.

#include "ir/deserialize/FunctionImporter.h"

namespace spvrt::importer {

/// Puts an op among those at the start of the function, which dominate everything.
mlir::Value FunctionImporter::hoist(Global &global, mlir::Operation *op) {
  mlir::Block::OpListType &entry = nodes[0].block->getOperations();
  entry.insert(lastHoisted ? std::next(lastHoisted->getIterator()) : entry.begin(), op);
  lastHoisted = op;
  global.hoistedIn = module.functionCount;
  return global.hoisted = op->getResult(0);
}

/// `unit` gives an undefined value.
mlir::Value FunctionImporter::constant(mlir::Attribute value, mlir::Type type) {
  return constant(module.firstConstant(value, type), value, type);
}

mlir::Value FunctionImporter::constant(Global &first, mlir::Attribute value, mlir::Type type) {
  if (first.hoistedIn == module.functionCount)
    return first.hoisted;
  if (mlir::isa<mlir::UnitAttr>(value))
    return hoist(first, module.make<spirv::UndefOp>(module.nowhere, type));
  auto op = module.make<spirv::ConstantOp>(module.nowhere, type);
  op.getProperties().value = value;
  return hoist(first, op);
}

mlir::Value FunctionImporter::flag(bool value) {
  if (!flags[value])
    flags[value] = constant(builder.getBoolAttr(value), builder.getI1Type());
  return flags[value];
}

mlir::Value FunctionImporter::globalValue(Id id) {
  Global &global = module.globals[id];
  if (global.hoistedIn == module.functionCount)
    return global.hoisted;
  const Instruction &source = module.definition(id);
  if (!source.type || source.opcode() == spv::Op::OpFunction)
    return {};
  mlir::Type type = module.typeOf(source.type, source);
  if (global.constant)
    return constant(*global.first, global.constant, type);
  if (!global.op || mlir::isa<mlir::NoneType>(type))
    return {};

  auto symbol = mlir::FlatSymbolRefAttr::get(global.symbol);
  if (mlir::isa<spirv::GlobalVariableOp>(global.op)) {
    auto op = module.make<spirv::AddressOfOp>(module.nowhere, type);
    op.getProperties().variable = symbol;
    return hoist(global, op);
  }
  if (mlir::isa<spirv::SpecConstantOp, spirv::SpecConstantCompositeOp>(global.op)) {
    auto op = module.make<spirv::ReferenceOfOp>(module.nowhere, type);
    op.getProperties().spec_const = symbol;
    return hoist(global, op);
  }
  mlir::OperationState state(module.nowhere, dialect::kRefOp);
  state.addAttribute(module.key(dialect::kSymbolAttr), symbol);
  state.addTypes(type);
  return hoist(global, mlir::Operation::create(state));
}

mlir::Value FunctionImporter::valueAt(Id id, Index block) {
  if (!module.isLocal(id))
    return globalValue(id);
  const Instruction &source = module.definition(id);
  Definition definition = definitionOf(source);
  Index user = placements[block].home;
  if (definition.node == user && !hasUnreachableBlocks)
    return definition.value;
  if (!source.type)
    return {};

  auto isVisible = [&](const Definition &definition) {
    return tree.nesting.contains(nodes[definition.node].construct, nodes[user].construct);
  };
  if (!definition.value)
    return recall(id);
  if (!dominators.has(block))
    return isVisible(definition) && nodeDominators().contains(definition.node, user)
               ? definition.value
               : recall(id);
  if (isVisible(definition) &&
      (!hasUnreachableBlocks || nodeDominators().contains(definition.node, user)))
    return definition.value;

  if (!dominators.contains(definition.block, block))
    module.fail(source, "%" + llvm::Twine(id) + " does not dominate its use in the block %" +
                            llvm::Twine(function.blocks[block].label->result));
  while (!isVisible(definition))
    definition = escape(id, definition);
  if (!hasUnreachableBlocks || nodeDominators().contains(definition.node, user))
    return definition.value;
  while (nodes[user].construct != nodes[definition.node].construct)
    user = regions[nodes[user].construct].holder;
  return join(id, definition, user);
}

mlir::Value FunctionImporter::recall(Id id) {
  const Instruction &source = module.definition(id);
  if (definitionOf(source).block == kNone)
    module.fail(source, "%" + llvm::Twine(id) + " is used in another function");
  recalled.insert(id);
  mlir::OperationState state(builder.getUnknownLoc(), dialect::kRecallOp);
  state.addAttribute(dialect::kTagAttr, builder.getI64IntegerAttr(id));
  state.addTypes(module.typeOf(source.type, source));
  return builder.create(state)->getResult(0);
}

/// Makes a value a result of the region that it is in.
FunctionImporter::Definition FunctionImporter::escape(Id id, Definition inner) {
  Index construct = nodes[inner.node].construct;
  mlir::Value &result = escaped[{construct, id}];
  if (!result)
    result = yield(construct, join(id, inner, regions[construct].out));
  return {result, regions[construct].holder};
}

/// The value of an id in `node`, which is in the region of its definition. Where the definition
/// does not dominate, it travels as an argument, undefined on each edge that cannot really bring
/// it.
mlir::Value FunctionImporter::join(Id id, Definition definition, Index node) {
  Index source = definitionOf(id).block;
  auto isDominated = [&](Index at) { return nodeDominators().contains(definition.node, at); };
  auto carries = [&](Index at) {
    return isDominated(at) || dominators.contains(source, nodes[at].origin);
  };

  llvm::SmallVector<Index> incomplete;
  auto valueIn = [&](Index at) -> mlir::Value {
    while (!isDominated(at) && nodes[at].incoming.size() == 1) {
      at = edges[nodes[at].incoming.front()].from;
      if (!carries(at))
        return {};
    }
    if (isDominated(at))
      return definition.value;
    if (nodes[at].incoming.empty())
      return {};
    mlir::Value &argument = joined[{at, id}];
    if (!argument) {
      argument = nodes[at].block->addArgument(definition.value.getType(), builder.getUnknownLoc());
      incomplete.push_back(at);
      countPassed(nodes[at].incoming.size());
    }
    return argument;
  };

  mlir::Value result = valueIn(node);
  while (!incomplete.empty())
    for (Index edge : nodes[incomplete.pop_back_val()].incoming)
      edges[edge].arguments.push_back(carries(edges[edge].from) ? valueIn(edges[edge].from)
                                                                : nullptr);
  if (!result)
    module.fail(module.definition(id), "no edge brings its value to its use");
  return result;
}

/// Dominance as MLIR sees it, across regions.
const cfg::Ancestry &FunctionImporter::nodeDominators() {
  if (!cachedNodeDominators) {
    cfg::EdgeList list;
    for (const Edge &edge : edges)
      list.emplace_back(edge.from, edge.to);
    for (Index construct = 1; construct < regions.size(); ++construct) {
      list.emplace_back(regions[construct].holder, regions[construct].entry);
      // A continue target that no edge reaches still sees the values of its header.
      Index header = tree.constructs[construct].header;
      if (Index target = function.blocks[header].continueTarget;
          target != kNone && target != header && nodes[placements[target].arrival].incoming.empty())
        list.emplace_back(placements[header].home, placements[target].arrival);
    }
    cachedNodeDominators = cfg::dominators({nodes.size(), list});
  }
  return *cachedNodeDominators;
}

} // namespace spvrt::importer
