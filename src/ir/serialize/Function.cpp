// Emits a function from its flat form.

#include "ir/flatten/FlatFunction.h"
#include "ir/serialize/ModuleExporter.h"

namespace spvrt::exporter {
namespace {

using enum spv::Op;
using namespace flow;

class FunctionExporter {
public:
  FunctionExporter(ModuleExporter &module, spirv::FuncOp function)
      : module(module), function(function),
        section(function.isExternal() ? Section::Prototypes : Section::Functions),
        nowhere(module.nowhere) {}

  void run() {
    emitSignature();
    if (!function.isExternal()) {
      flat = dialect::unwrap(flatten(
          function, module.version >= 0x10600 ? ParallelEdges::Forbidden : ParallelEdges::Allowed,
          DeadBlocks::Kept));
      ids.reserve(flat.opCount);
      labels.resize(flat.blocks.size());
      parents.resize(flat.blocks.size());
      for (Index block : flat.order) {
        labels[block] = module.labelId(flat.blocks[block].label);
        for (const FlatEdge &edge : flat.blocks[block].edges)
          if (parents[edge.to].empty() || parents[edge.to].back().first != block)
            parents[edge.to].emplace_back(block, &edge);
      }
      for (Index block : flat.order)
        emitBlock(block);
    }
    module.current = function;
    auto end = function->getRawDictionaryAttrs().getAs<mlir::LocationAttr>(dialect::kEndAttr);
    emit(end ? mlir::Location(end) : nowhere, OpFunctionEnd, {});
  }

private:
  void emit(mlir::Location location, spv::Op opcode, llvm::ArrayRef<uint32_t> operands) {
    module.setLine(section, location);
    module.emit(section, opcode, operands);
  }

  Id idOf(mlir::Value value) {
    if (Id known = ids.lookup(value))
      return known;
    value = flat.recall(flat.resolve(value));
    Id &id = ids[value];
    if (id == 0) {
      mlir::Operation *op = value.getDefiningOp();
      id = op && isGlobalValue(op) ? globalId(op) : module.freshId();
    }
    return id;
  }

  /// The same for the result of an op that is an instruction, which is never an alias.
  Id resultIdOf(mlir::Operation *op) {
    if (op->getNumResults() == 0)
      return module.freshId();
    Id &id = ids[op->getResult(0)];
    return id != 0 ? id : id = module.freshId();
  }

  Id globalId(mlir::Operation *op) {
    mlir::Type type = op->getResult(0).getType();
    if (auto constant = mlir::dyn_cast<spirv::ConstantOp>(op))
      return module.constantId(constant.getValue(), type);
    if (auto splat = mlir::dyn_cast<spirv::EXTConstantCompositeReplicateOp>(op))
      return module.replicatedConstantId(splat.getValue(), type);
    if (auto address = mlir::dyn_cast<spirv::AddressOfOp>(op))
      return module.reference(address.getVariableAttr());
    if (auto reference = mlir::dyn_cast<spirv::ReferenceOfOp>(op))
      return module.reference(reference.getSpecConstAttr());
    if (dialect::hasName(op, dialect::kRefOp))
      return module.reference(module.required<mlir::FlatSymbolRefAttr>(op, dialect::kSymbolAttr));
    return module.constantId(mlir::UnitAttr::get(op->getContext()), type);
  }

  Id resultTypeId(mlir::Operation *op) {
    return op->getNumResults() == 1 ? module.typeId(op->getResult(0).getType())
                                    : resultTypeId(op->getResultTypes());
  }

  Id resultTypeId(mlir::TypeRange results) {
    if (results.size() > 1)
      module.fail("cannot have more than one result");
    return module.typeId(results.empty() ? mlir::NoneType::get(function.getContext())
                                         : results.front());
  }

  /// Appends a control mask: the one in `holder`'s attribute if it has one, else `plain`.
  void appendControl(Operands &out, mlir::Operation *holder, std::string_view kind,
                     uint32_t plain) {
    llvm::ArrayRef<mlir::Attribute> args = module.argsOf(holder, dialect::kControlAttr);
    if (args.empty())
      return out.push_back(plain);
    binary::OperandSpec spec{&binary::operandKind(kind), binary::Quantifier::One};
    module.appendOperands(out, {&spec, 1}, args);
  }

  void emitSignature() {
    Id id = module.symbolId(function.getSymNameAttr());
    Operands operands{resultTypeId(function.getResultTypes()), id};
    appendControl(operands, function, "FunctionControl", word(function.getFunctionControl()));
    mlir::Attribute standIn = function->getDiscardableAttr(dialect::kFunctionTypeAttr);
    operands.push_back(module.reference(standIn ? standIn : function.getFunctionTypeAttr()));
    emit(function.getLoc(), OpFunction, operands);
    // Of the op's own attributes only the linkage is a decoration, and a dictionary of all is dear.
    module.annotate(id,
                    function.getLinkageAttributesAttr() ? function->getAttrDictionary()
                                                        : function->getRawDictionaryAttrs(),
                    function.getSymName());

    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
      mlir::Value value = function.isExternal() ? mlir::Value() : function.getArgument(index);
      Id parameter = value ? idOf(value) : module.freshId();
      emit(value ? value.getLoc() : function.getLoc(), OpFunctionParameter,
           {module.typeId(type), parameter});
      if (function.getArgAttrsAttr())
        module.annotate(parameter, function.getArgAttrDict(index));
    }
  }

  void emitBlock(Index index) {
    const FlatBlock &block = flat.blocks[index];
    for (mlir::Operation *op : block.before)
      emitOp(op);
    emit(block.label ? block.label->getLoc() : nowhere, OpLabel, labels[index]);
    if (block.label) {
      mlir::NamedAttrList attrs((module.current = block.label)->getAttrDictionary());
      attrs.erase(dialect::kTagAttr);
      module.annotate(labels[index], attrs.getDictionary(block.label->getContext()));
    }

    // Phis and variables lead a block, with nothing among them but some debug instructions.
    llvm::ArrayRef<mlir::Operation *> body = block.body;
    llvm::ArrayRef<mlir::Operation *> lead = body.take_while(
        [&](mlir::Operation *op) { return mayLead(op) || (index == 0 && isVariable(op)); });
    if (index == 0)
      hasLateVariables = std::cmp_not_equal(llvm::count_if(lead, isVariable), flat.variableCount);
    if (index == 0 && hasLateVariables)
      hoistVariables(lead.size());
    mlir::Block::BlockArgListType phis = block.phis;
    bool placesPhis =
        llvm::any_of(lead, [](auto *op) { return dialect::hasName(op, dialect::kPhiOp); });
    for (mlir::Operation *op : lead) {
      if (!placesPhis)
        emitPhis(index, phis, phis.size());
      else if (dialect::hasName(op, dialect::kPhiOp) && op->getNumOperands() == 1)
        if (auto found = llvm::find(phis, flat.resolve(op->getOperand(0))); found != phis.end())
          emitPhis(index, phis, found - phis.begin() + 1);
      emitOp(op);
    }
    emitPhis(index, phis, phis.size());

    for (mlir::Operation *op : body.drop_front(lead.size())) {
      if (isMisplacedHint(op, block))
        continue;
      if (!hasLateVariables || !isVariable(op))
        emitOp(op);
      else if (op->getNumOperands() == 1) // It is initialized each time that control passes here.
        emit(op->getLoc(), OpStore, {idOf(op->getResult(0)), idOf(op->getOperand(0))});
    }
    emitTerminator(block);
    module.endBlock(section);
    for (mlir::Operation *op : block.after)
      emitOp(op);
  }

  /// A kernel's merge instruction that a pass has parted from its branch.
  bool isMisplacedHint(mlir::Operation *op, const FlatBlock &block) {
    if (op->isRegistered())
      return false;
    dialect::GrammarOp instruction = module.meaningOf(op).instruction;
    if (!instruction || instruction.isExtended())
      return false;
    size_t leastEdges = instruction.spec->opcode == word(OpLoopMerge) ? 1 : 2;
    return (leastEdges == 1 || instruction.spec->opcode == word(OpSelectionMerge)) &&
           (op != block.body.back() || block.edges.size() < leastEdges);
  }

  bool mayLead(mlir::Operation *op) {
    dialect::GrammarOp instruction = module.meaningOf(op).instruction;
    if (!instruction)
      return dialect::hasName(op, dialect::kPhiOp);
    return instruction.isExtended() && dialect::isDebugInfoSet(*instruction.set) &&
           !binary::isNonSemanticSet(instruction.set->name);
  }

  /// Declares the variables that are not among the first `leading` ops of the function.
  void hoistVariables(size_t leading) {
    for (Index block : flat.order) {
      for (mlir::Operation *op :
           llvm::ArrayRef(flat.blocks[block].body).drop_front(block == 0 ? leading : 0)) {
        if (!isVariable(op))
          continue;
        module.current = op;
        Id id = idOf(op->getResult(0));
        Operands operands{resultTypeId(op->getResultTypes()), id};
        spv::Op opcode = module.appendInstruction(operands, op, [](mlir::Value) { return 0; });
        operands.pop_back_n(op->getNumOperands()); // The initializer becomes a store.
        emit(op->getLoc(), opcode, operands);
        module.annotate(id, op->getDiscardableAttrDictionary());
      }
    }
  }

  /// Emits the first `count` of `phis`, and drops them from it.
  void emitPhis(Index block, mlir::Block::BlockArgListType &phis, size_t count) {
    for (mlir::BlockArgument phi : phis.take_front(count)) {
      if (flat.aliases.contains(phi))
        continue;
      Operands operands{module.typeId(phi.getType()), idOf(phi)};
      for (auto [parent, edge] : parents[block])
        operands.append({idOf(edge->arguments[phi.getArgNumber()]), labels[parent]});
      emit(phi.getLoc(), OpPhi, operands);
    }
    phis = phis.drop_front(count);
  }

  /// A pass may have replaced the value by a constant, which others share.
  void annotateValue(mlir::Value value, mlir::DictionaryAttr attrs) {
    mlir::Operation *op = flat.resolve(value).getDefiningOp();
    if (!op || !isGlobalValue(op))
      module.annotate(idOf(value), attrs);
  }

  void emitOp(mlir::Operation *op) {
    module.current = op;
    auto lookup = [&](mlir::Value value) { return idOf(value); };
    Meaning meaning = module.meaningOf(op);
    const binary::InstructionSpec *spec = meaning.instruction.spec;
    if (!spec && op->getNumOperands() == 1 &&
        (dialect::hasName(op, dialect::kAnnotateOp) || dialect::hasName(op, dialect::kPhiOp)))
      return annotateValue(op->getOperand(0), op->getAttrDictionary());

    auto call = mlir::dyn_cast<spirv::FunctionCallOp>(op);
    auto specialized = mlir::dyn_cast<spirv::SpecConstantOperationOp>(op);
    Operands operands;
    Id id = 0;
    if (!spec || spec->hasResult) {
      operands.push_back(resultTypeId(op));
      id = operands.emplace_back(resultIdOf(op));
    } else if (op->getNumResults() != 0) {
      module.fail("cannot have a result");
    }

    if (call) {
      operands.push_back(module.reference(call.getCalleeAttr()));
      llvm::append_range(operands, llvm::map_range(call.getArguments(), lookup));
      emit(op->getLoc(), OpFunctionCall, operands);
    } else if (specialized) {
      operands.push_back(0);
      spv::Op opcode =
          module.appendInstruction(operands, &specialized.getBody().front().front(), lookup);
      operands[2] = word(opcode);
      module.setLine(Section::Declarations, op->getLoc());
      module.emit(Section::Declarations, OpSpecConstantOp, operands);
    } else {
      spv::Op opcode{};
      if (meaning.isPlain) {
        opcode = static_cast<spv::Op>(spec->opcode);
        for (mlir::OpOperand &operand : op->getOpOperands())
          operands.push_back(idOf(operand.get()));
      } else {
        opcode = module.appendInstruction(operands, op, lookup);
      }
      if ((spec->role == binary::Role::Terminator) != !op->getNextNode())
        module.fail(op->getNextNode() ? "must end its block" : "cannot end a block");
      emit(op->getLoc(), opcode, operands);
    }
    if (id != 0 && !op->getRawDictionaryAttrs().empty())
      module.annotate(id, op->getRawDictionaryAttrs());
  }

  void emitMerge(const FlatBlock &block) {
    mlir::Operation *yield = &block.construct->getRegion(0).back().back();
    Operands operands{labels[block.merge]};
    auto loop = mlir::dyn_cast<spirv::LoopOp>(block.construct);
    if (loop) {
      operands.push_back(labels[block.continueTarget]);
      appendControl(operands, yield, "LoopControl", word(loop.getLoopControl()));
    } else {
      appendControl(operands, yield, "SelectionControl",
                    word(mlir::cast<spirv::SelectionOp>(block.construct).getSelectionControl()));
    }
    module.emit(section, loop ? OpLoopMerge : OpSelectionMerge, operands);
  }

  void emitTerminator(const FlatBlock &block) {
    mlir::Operation *op = block.terminator;
    if (block.edges.empty())
      return emitOp(op);

    spv::Op opcode = OpBranch;
    Operands operands;
    if (op && !mlir::isa<spirv::BranchOp>(op))
      opcode = appendChoice(operands, module.current = op, block.edges);
    else
      operands.push_back(labels[block.edges[0].to]);
    // Nothing may come between a merge instruction and its branch, so they share a line.
    module.setLine(section, op ? op->getLoc() : nowhere);
    if (block.construct)
      emitMerge(block);
    module.emit(section, opcode, operands);
  }

  /// Appends the operands of a conditional branch or a switch.
  spv::Op appendChoice(Operands &out, mlir::Operation *op, llvm::ArrayRef<FlatEdge> edges) {
    out = {idOf(op->getOperand(0)), labels[edges[0].to]};
    if (std::optional<llvm::SmallVector<llvm::APInt>> cases = casesOf(op)) {
      for (auto [literal, edge] : llvm::zip(*cases, edges.drop_front())) {
        module.appendNumber(out, mlir::IntegerAttr::get(op->getOperand(0).getType(), literal));
        out.push_back(labels[edge.to]);
      }
      return OpSwitch;
    }
    out.push_back(labels[edges[1].to]);
    auto upstream = mlir::dyn_cast<spirv::BranchConditionalOp>(op);
    if (upstream && !upstream.getBranchWeightsAttr())
      return OpBranchConditional;
    for (mlir::Attribute weight :
         upstream ? upstream.getBranchWeightsAttr().getValue() : module.argsOf(op))
      module.appendOperands(
          out, binary::coreSet().find(word(OpBranchConditional))->operands.last(1), weight);
    return OpBranchConditional;
  }

  ModuleExporter &module;
  spirv::FuncOp function;
  Section section;
  mlir::Location nowhere;
  FlatFunction flat;
  llvm::SmallVector<Id> labels;
  /// For each block, its parents and one edge from each.
  llvm::SmallVector<llvm::SmallVector<std::pair<Index, const FlatEdge *>, 2>, 4> parents;
  llvm::SmallDenseMap<mlir::Value, Id, 32, NearbyValues> ids;
  /// Whether a variable is not among the ops that lead the function.
  bool hasLateVariables = false;
};

} // namespace

void ModuleExporter::exportFunction(spirv::FuncOp function) {
  FunctionExporter(*this, function).run();
}

} // namespace spvrt::exporter
