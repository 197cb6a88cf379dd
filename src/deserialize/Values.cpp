// The SSA value of an id at the place where it is used.
//
// SPIR-V lets a value be used wherever its block dominates. MLIR also confines it to its region,
// and sees edges where SPIR-V has only unreachable code. Such a value is carried to its use through
// region results and block arguments, which export recognizes by their having only one value.

#include "deserialize/FunctionImporter.h"

namespace spvrt::importer {

/// Creates an op among those at the start of the function, which dominate everything.
mlir::Operation *FunctionImporter::hoist(const mlir::OperationState &state) {
  mlir::OpBuilder entry = mlir::OpBuilder::atBlockBegin(nodes[0].block);
  if (lastHoisted)
    entry.setInsertionPointAfter(lastHoisted);
  return lastHoisted = entry.create(state);
}

/// `unit` gives an undefined value.
mlir::Value FunctionImporter::constant(mlir::Attribute value, mlir::Type type) {
  mlir::Value &result = constants[{value, type}];
  if (!result) {
    bool undefined = mlir::isa<mlir::UnitAttr>(value);
    mlir::OperationState state(builder.getUnknownLoc(),
                               undefined ? spirv::UndefOp::getOperationName()
                                         : spirv::ConstantOp::getOperationName());
    if (!undefined)
      state.addAttribute("value", value);
    state.addTypes(type);
    result = hoist(state)->getResult(0);
  }
  return result;
}

mlir::Value FunctionImporter::globalValue(Id id) {
  if (mlir::Value known = globalValues.lookup(id))
    return known;
  const Instruction &source = module.definition(id);
  if (!source.type || source.opcode() == spv::Op::OpFunction)
    return {};
  mlir::Type type = module.typeOf(source.type, source);
  const Global &global = module.globals[id];
  if (global.constant)
    return globalValues[id] = constant(global.constant, type);
  if (!global.op || mlir::isa<mlir::NoneType>(type))
    return {};

  llvm::StringRef name = dialect::kRefOp, key = dialect::kSymbolAttr;
  if (mlir::isa<spirv::GlobalVariableOp>(global.op))
    name = spirv::AddressOfOp::getOperationName(), key = "variable";
  else if (mlir::isa<spirv::SpecConstantOp, spirv::SpecConstantCompositeOp>(global.op))
    name = spirv::ReferenceOfOp::getOperationName(), key = "spec_const";
  mlir::OperationState state(builder.getUnknownLoc(), name);
  state.addAttribute(key, mlir::FlatSymbolRefAttr::get(global.symbol));
  state.addTypes(type);
  return globalValues[id] = hoist(state)->getResult(0);
}

mlir::Value FunctionImporter::valueAt(Id id, Index block) {
  if (!module.isLocal(id))
    return globalValue(id);
  const Instruction &source = module.definition(id);
  if (!source.type)
    return {};

  Index user = placements[block].home;
  auto isVisible = [&](const Definition &definition) {
    return tree.nesting.contains(nodes[definition.node].construct, nodes[user].construct);
  };
  Definition definition = definitions.lookup(id);
  if (!definition.value)
    return recall(id);
  if (!dominators.has(block))
    return isVisible(definition) && nodeDominators().contains(definition.node, user)
               ? definition.value
               : recall(id);
  if (isVisible(definition) &&
      (!hasUnreachableBlocks || nodeDominators().contains(definition.node, user)))
    return definition.value;

  if (!dominators.contains(function.blockOf(source), block))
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
  if (function.blockOf(source) == kNone)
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
  Index source = function.blockOf(module.definition(id));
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
