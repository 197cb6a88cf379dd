// A function's signature, and the walk over its blocks.

#include "ir/deserialize/FunctionImporter.h"

#include "ir/dialect/Rules.h"

namespace spvrt::importer {
namespace {

using enum spv::Op;

/// Gives a value's source name to its location, from which the printer can name the value.
mlir::Location named(ModuleImporter &module, const Instruction &instruction) {
  mlir::Location location = module.locationOf(instruction);
  std::optional<llvm::StringRef> name = module.nameOf(instruction.result);
  if (!name || name->empty())
    return location;
  return mlir::NameLoc::get(module.builder.getStringAttr(*name), location);
}

/// The decoration that upstream's verifier demands of a parameter of this type, if any.
std::optional<spirv::Decoration> demandedDecoration(mlir::Type type) {
  auto pointer = mlir::dyn_cast<spirv::PointerType>(type);
  if (!pointer)
    return std::nullopt;
  auto isPhysical = [](mlir::Type candidate) {
    auto inner = mlir::dyn_cast<spirv::PointerType>(candidate);
    return inner && inner.getStorageClass() == spirv::StorageClass::PhysicalStorageBuffer;
  };
  mlir::Type pointee = pointer.getPointeeType();
  if (isPhysical(pointee))
    return spirv::Decoration::AliasedPointer;
  auto array = mlir::dyn_cast<spirv::ArrayType>(pointee);
  if (isPhysical(array ? array.getElementType() : type))
    return spirv::Decoration::Aliased;
  return std::nullopt;
}

void annotateParameters(ModuleImporter &module, const cfg::Function &function, spirv::FuncOp op) {
  mlir::OpBuilder &builder = module.builder;
  if (llvm::none_of(op.getArgumentTypes(),
                    [](mlir::Type type) { return demandedDecoration(type).has_value(); }) &&
      llvm::none_of(function.parameters,
                    [&](auto *each) { return module.isAnnotated(each->result); }))
    return;
  llvm::SmallVector<mlir::DictionaryAttr> all;
  for (auto [parameter, type] : llvm::zip(function.parameters, op.getArgumentTypes())) {
    mlir::NamedAttrList attrs = module.annotationAttrs(parameter->result, {}, true);
    if (std::optional<spirv::Decoration> demanded = demandedDecoration(type)) {
      attrs.set(spirv::DecorationAttr::name, builder.getAttr<spirv::DecorationAttr>(*demanded));
      if (!attrs.get(dialect::kAnnotationsAttr))
        attrs.set(dialect::kAnnotationsAttr, builder.getArrayAttr({}));
    }
    all.push_back(attrs.getDictionary(module.context));
  }
  op.setAllArgAttrs(all);
}

spirv::FuncOp createFunction(ModuleImporter &module, const cfg::Function &function) {
  mlir::OpBuilder &builder = module.builder;
  const Instruction &begin = function.instructions.front();
  llvm::SmallVector<mlir::Type> inputs, results;
  for (const Instruction *parameter : function.parameters)
    inputs.push_back(module.typeOf(parameter->type, *parameter));
  if (mlir::Type result = module.typeOf(begin.type, begin); !mlir::isa<mlir::NoneType>(result))
    results.push_back(result);
  mlir::Type declared = module.typeOf(begin.operand(1), begin);
  auto type = mlir::dyn_cast<mlir::FunctionType>(declared);
  if (!type || type.getInputs() != llvm::ArrayRef(inputs) ||
      type.getResults() != llvm::ArrayRef(results))
    type = builder.getFunctionType(inputs, results);

  auto control = spirv::symbolizeFunctionControl(begin.operand(0));
  mlir::StringAttr symbol = module.symbolOf(begin.result);
  auto op = module.make<spirv::FuncOp>(module.locationOf(begin));
  op.getProperties().sym_name = symbol;
  op.getProperties().function_type = mlir::TypeAttr::get(type);
  op.getProperties().function_control =
      builder.getAttr<spirv::FunctionControlAttr>(control.value_or(spirv::FunctionControl::None));
  builder.insert(op);
  module.globals[begin.result].op = op;
  if (!control)
    op->setAttr(dialect::kControlAttr,
                builder.getArrayAttr(module.operandsOf(begin, 0).args.front()));
  if (declared != type)
    op->setAttr(dialect::kFunctionTypeAttr, mlir::TypeAttr::get(declared));
  if (module.hasLine(function.instructions.back()))
    op->setAttr(dialect::kEndAttr,
                mlir::LocationAttr(module.locationOf(function.instructions.back())));
  module.annotate(op, begin.result, symbol.getValue());
  annotateParameters(module, function, op);

  if (function.blocks.empty()) {
    // Upstream's verifier wants this of a declaration. The real linkage is among the annotations.
    op.setLinkageAttributesAttr(builder.getAttr<spirv::LinkageAttributesAttr>(
        symbol, builder.getAttr<spirv::LinkageTypeAttr>(spirv::LinkageType::Import)));
    if (!op->hasAttr(dialect::kAnnotationsAttr))
      op->setAttr(dialect::kAnnotationsAttr, builder.getArrayAttr({}));
  }
  return op;
}

/// In a kernel, merge instructions need not form constructs. Then they are imported like any other
/// instruction, and name their blocks by tags.
void demoteMergesToHints(cfg::Function &function, llvm::DenseSet<Id> &taggedLabels) {
  cfg::Ancestry reachable = cfg::dominators(function.branchGraph());
  auto isLost = [&](Index named) { return named != kNone && !reachable.has(named); };
  for (auto [index, block] : llvm::enumerate(function.blocks)) {
    if (reachable.has(index) && (isLost(block.merge) || isLost(block.continueTarget)))
      continue; // Only its declaration keeps that block.
    for (Index *named : {&block.merge, &block.continueTarget})
      if (*named != kNone)
        taggedLabels.insert(function.blocks[std::exchange(*named, kNone)].label->result);
    block.mergeInstruction = nullptr;
  }
}

} // namespace

bool ModuleImporter::isKernel() const {
  auto has = [&](spv::Capability which) {
    return llvm::any_of(source.instructions(), [&](const Instruction &each) {
      return each.opcode() == OpCapability && spv::Capability(each.operand(0)) == which;
    });
  };
  return has(spv::Capability::Kernel) && !has(spv::Capability::Shader);
}

/// Imports the function that starts at `instruction`, and moves that to its OpFunctionEnd.
void ModuleImporter::importFunction(const Instruction *&instruction) {
  cfg::Function function = dialect::unwrap(cfg::Function::read(source, *instruction));
  spirv::FuncOp op = createFunction(*this, function);
  if (!function.blocks.empty()) {
    Result<cfg::ConstructTree> tree = cfg::ConstructTree::build(source, function);
    if (!tree && isKernel()) {
      demoteMergesToHints(function, taggedLabels);
      tree = cfg::ConstructTree::build(source, function);
    }
    FunctionImporter(*this, function, dialect::unwrap(std::move(tree)), op).run();
  }
  instruction = &function.instructions.back();
}

FunctionImporter::FunctionImporter(ModuleImporter &module, const cfg::Function &function,
                                   const cfg::ConstructTree &tree, spirv::FuncOp op)
    : module(module), function(function), tree(tree), functionOp(op), builder(module.context),
      dominators(cfg::dominators(function.branchGraph())), regions(tree.constructs.size()),
      placements(function.blocks.size()), definitions(function.instructions.size()) {
  hasUnreachableBlocks = !llvm::all_of(tree.order, [&](Index b) { return dominators.has(b); });
  ++module.functionCount;
  for (auto [index, block] : llvm::enumerate(function.blocks))
    for (const Instruction *each = block.label; each <= block.terminator; ++each)
      definitionOf(*each).block = index;
}

void FunctionImporter::run() {
  buildRegions();
  for (auto [parameter, type] : llvm::zip(function.parameters, functionOp.getArgumentTypes()))
    define(*parameter, nodes[0].block->addArgument(type, named(module, *parameter)), 0);
  for (Index block : tree.order)
    collectPhiOperands(block);
  for (Index block : tree.order)
    importBlock(block);
  importDeadValues();
  anchorRecalled();
  finish();
}

void FunctionImporter::collectPhiOperands(Index block) {
  size_t count = placements[block].phis.size();
  for (auto [position, phi] : llvm::enumerate(placements[block].phis)) {
    for (size_t i = 0; i < phi->operands.size(); i += 2) {
      Index parent = definitionOf(phi->operand(i + 1)).block;
      if (parent == kNone)
        module.fail(*phi, "%" + llvm::Twine(phi->operand(i + 1)) + " is not a parent block");
      Index &row = placements[parent].firstRow;
      if (row == kNone || phiRows[row].target != block) {
        countPassed(count);
        phiRows.push_back({parent, block, static_cast<Index>(phiOperands.size()), row});
        row = phiRows.size() - 1;
        phiOperands.resize(phiOperands.size() + count);
      }
      phiOperands[phiRows[row].start + position] = phi->operand(i);
    }
  }
}

void FunctionImporter::insertIn(Index block) {
  if (mlir::Operation *before = placements[block].before)
    builder.setInsertionPoint(before);
  else
    builder.setInsertionPointToEnd(nodes[placements[block].home].block);
}

mlir::Operation *FunctionImporter::createMarker(llvm::StringRef name, mlir::Location location,
                                                mlir::ValueRange operands) {
  mlir::OperationState state(location, name);
  state.addOperands(operands);
  return builder.create(state);
}

void FunctionImporter::importBlock(Index block) {
  const cfg::Block &source = function.blocks[block];
  const Placement &placement = placements[block];
  auto valueOf = [&](Id id) { return valueAt(id, block); };
  insertIn(block);

  if (Id label = source.label->result;
      module.isAnnotated(label) || module.hasLine(*source.label) || module.isTagged(label)) {
    mlir::Operation *marker = createMarker(dialect::kLabelOp, module.locationOf(*source.label));
    module.annotate(marker, label);
    if (module.isTagged(label))
      marker->setAttr(dialect::kTagAttr, builder.getI64IntegerAttr(label));
  }
  for (auto [phi, value] : llvm::zip(placement.phis, placement.phiValues))
    define(*phi, value, placement.home);

  // Some debug instructions may stand between phis. Then each phi marks its place.
  size_t phis = 0;
  bool mixed = false;
  for (const Instruction &instruction : source.body) {
    if (phis == placement.phis.size())
      break;
    phis += instruction.opcode() == OpPhi;
    mixed |= instruction.isExtInst();
  }

  for (const Instruction &instruction : source.body) {
    spv::Op opcode = instruction.opcode();
    Id id = instruction.result;
    if (opcode == OpLine || opcode == OpNoLine || &instruction == source.mergeInstruction)
      continue;
    if (opcode == OpPhi) {
      if (mixed || module.isAnnotated(id) || hasOneValue(instruction))
        module.annotate(
            createMarker(dialect::kPhiOp, builder.getUnknownLoc(), definitionOf(instruction).value),
            id);
      continue;
    }
    if (instruction.spec->role != binary::Role::Other)
      module.fail(instruction, "it cannot be inside a function");
    mlir::Operation *op = importInstruction(instruction, valueOf);
    if (op->getNumResults() == 1) {
      define(instruction, op->getResult(0), placement.home);
      if (module.isAnnotated(id))
        op->setLoc(named(module, instruction));
    }
  }

  for (const Instruction *instruction : source.outside)
    importInstruction(*instruction, valueOf)
        ->setAttr(dialect::kOutsideAttr,
                  builder.getStringAttr(instruction < source.label ? "before" : "after"));

  const Instruction &terminator = *source.terminator;
  for (size_t i = 0; i < terminator.operands.size(); ++i)
    nodes[placement.exit].operands.push_back(
        terminator.operands[i].isId() ? valueOf(terminator.operand(i)) : nullptr);
  passPhiOperands(block);
}

bool FunctionImporter::hasOneValue(const Instruction &phi) {
  dialect::OneValue<const void *> values(&phi);
  for (size_t i = 0; i < phi.operands.size() && values.holds(); i += 2) {
    Id id = phi.operand(i);
    Index parent = definitionOf(phi.operand(i + 1)).block;
    if (tree.isLive(parent) && module.isLocal(id))
      values.add(&module.definition(id), false, dominators.has(parent));
    else if (tree.isLive(parent))
      values.add(globalValue(id).getAsOpaquePointer(),
                 mlir::isa_and_nonnull<mlir::UnitAttr>(module.globals[id].constant),
                 dominators.has(parent));
  }
  return values.holds();
}

void FunctionImporter::passPhiOperands(Index block) {
  for (Index row = placements[block].firstRow; row != kNone; row = phiRows[row].next)
    placements[phiRows[row].target].currentRow = row;
  for (auto [target, edge] :
       llvm::zip(function.blocks[block].successors, nodes[placements[block].exit].outgoing)) {
    Index row = placements[target].currentRow;
    bool found = row != kNone && phiRows[row].parent == block;
    for (auto [position, phi] : llvm::enumerate(placements[target].phis)) {
      Id id = found ? phiOperands[phiRows[row].start + position] : 0;
      mlir::Value value = id ? valueAt(id, block) : nullptr;
      if (!value)
        module.fail(*phi, "it has no value for the edge from %" +
                              llvm::Twine(function.blocks[block].label->result));
      edges[edge].arguments[edges[edge].firstPhi + position] = value;
    }
  }
}

} // namespace spvrt::importer
