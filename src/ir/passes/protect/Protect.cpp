// Guards against upstream's passes, in a form that any opt tool leaves alone.

#include "ir/passes/protect/Protect.h"

#include "ir/dialect/Attributes.h"
#include "ir/dialect/Rules.h"
#include "ir/dialect/UpstreamOps.h"
#include "ir/flatten/FlatFunction.h"
#include "spvrt/Mlir.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace spvrt {
namespace {

namespace spirv = mlir::spirv;
using dialect::hasName;
using mlir::Operation;

constexpr llvm::StringLiteral kNonUniformAttr = "non_uniform";
constexpr llvm::StringLiteral kOpaqueCallOp = "spirv.x.FunctionCall";
/// On an opaque call that was upstream's op.
constexpr llvm::StringLiteral kProtectedAttr = "spvx.protected";

void createAnnotation(mlir::Value value, llvm::ArrayRef<mlir::NamedAttribute> attrs) {
  mlir::OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  mlir::OperationState state(builder.getUnknownLoc(), dialect::kAnnotateOp, value, {}, attrs);
  builder.create(state);
}

/// Replaces an op by one of another name with the same operands, results and successors.
Operation *rename(Operation *op, llvm::StringRef name, const mlir::NamedAttrList &attrs) {
  mlir::OperationState state(op->getLoc(), name, op->getOperands(), op->getResultTypes(), attrs,
                             op->getSuccessors());
  Operation *result = mlir::OpBuilder(op).create(state);
  op->replaceAllUsesWith(result);
  op->erase();
  return result;
}

/// Moves the attributes of a `spirv.x.annotate` onto its operand's op, where they vanish if that is
/// folded and keep it from being merged with an op that has others.
void absorb(Operation *annotation) {
  Operation *op = annotation->getOperand(0).getDefiningOp();
  if (!op || op->getNumRegions() != 0)
    return;
  if (!flow::isGlobalValue(op))
    for (mlir::NamedAttribute attr : annotation->getAttrs())
      op->setAttr(attr.getName(), attr.getValue());
  annotation->erase();
}

/// The inliner mishandles every exit but a return at the top level, and `sccp` overlooks a return
/// inside a region. The debug instruction that defines a function must stay in it.
bool needsOpaqueCalls(spirv::FuncOp function) {
  return spirv::bitEnumContainsAny(function.getFunctionControl(),
                                   spirv::FunctionControl::DontInline) ||
         function.getBody()
             .walk([&](Operation *op) {
               bool leaves = hasName(op, dialect::kExitOp) ||
                             (!op->getNextNode() && op->getNumSuccessors() == 0 &&
                              !mlir::isa<spirv::MergeOp, spirv::YieldOp, mlir::scf::YieldOp,
                                         mlir::scf::ConditionOp>(op));
               bool returns = mlir::isa<spirv::ReturnOp, spirv::ReturnValueOp>(op) &&
                              op->getParentOp() == function;
               return (leaves && !returns) || hasName(op, "spirv.x.Debug.DebugFunctionDefinition")
                          ? mlir::WalkResult::interrupt()
                          : mlir::WalkResult::advance();
             })
             .wasInterrupted();
}

/// Upstream turns a selection whose arms only store into a `spirv.Select`, even if it has results,
/// and whatever type is stored.
bool risksSelect(spirv::SelectionOp selection) {
  mlir::Region &body = selection.getBody();
  if (!llvm::hasNItems(body, 4))
    return false;
  auto store = mlir::dyn_cast<spirv::StoreOp>(std::next(body.begin())->front());
  mlir::Type type = store ? store.getValue().getType() : nullptr;
  return store && (selection.getNumResults() != 0 || !(type.isF32() || type.isInteger(32)));
}

/// The fold of `spirv.CompositeExtract` looks past an insert whose indices differ from its own,
/// even if the two overlap, as they can in a composite of composites.
bool isNested(spirv::CompositeInsertOp insert) {
  return insert.getIndices().size() != 1 || !insert.getObject().getType().isIntOrFloat();
}

Operation *hideInsert(spirv::CompositeInsertOp insert) {
  llvm::SmallVector<mlir::Attribute> args(2, mlir::UnitAttr::get(insert.getContext()));
  llvm::append_range(args, insert.getIndices());
  mlir::NamedAttrList attrs(insert->getDiscardableAttrDictionary());
  attrs.set(dialect::kArgsAttr, mlir::ArrayAttr::get(insert.getContext(), args));
  return rename(insert, "spirv.x.CompositeInsert", attrs);
}

/// `canonicalize` deletes an unreachable merge block or continue target, and then rejects the rest.
void keepAlive(Operation *construct, Guards &guards) {
  mlir::Region &body = construct->getRegion(0);
  auto loop = mlir::dyn_cast<spirv::LoopOp>(construct);
  mlir::Block *header = loop ? loop.getHeaderBlock() : &body.front();
  llvm::SmallVector<mlir::Block *> targets{nullptr};
  for (mlir::Block &block : llvm::drop_begin(body))
    if (block.hasNoPredecessors())
      targets.push_back(&block);
  if (targets.size() == 1 && (loop || !risksSelect(mlir::cast<spirv::SelectionOp>(construct))))
    return;
  guards.insert(targets.size() == 1 ? "no_select" : "keep_unreachable");
  targets.front() = header->splitBlock(header->getTerminator());
  mlir::OperationState state(construct->getLoc(), dialect::kKeepAliveOp);
  state.addSuccessors(targets);
  mlir::OpBuilder::atBlockEnd(header).create(state);
}

void dropKeepAlive(Operation *op) {
  mlir::Block *block = op->getBlock(), *rest = op->getSuccessor(0);
  if (!rest->getSinglePredecessor()) {
    mlir::OpBuilder builder(op);
    spirv::BranchOp::create(builder, op->getLoc(), rest);
    return op->erase();
  }
  op->erase();
  block->getOperations().splice(block->end(), rest->getOperations());
  rest->erase();
}

/// The inliner may split the continue block, whose first part must stay the continue target. A
/// header cannot be that once it is split, so a loop of one block keeps its made-up continue block.
void markContinueTarget(spirv::LoopOp loop, Guards &guards) {
  for (Operation &op : loop.getBody().getOps()) {
    if (!hasName(&op, dialect::kContinueOp))
      continue;
    if (op.getBlock() == loop.getHeaderBlock()) {
      loop.getContinueBlock()->back().removeAttr(dialect::kMadeUpAttr);
      op.moveBefore(&loop.getContinueBlock()->front());
    }
    return;
  }
  // The mark makes a difference only where there is a call to inline.
  if (!loop.getContinueBlock()->getOps<spirv::FunctionCallOp>().empty())
    guards.insert("continue_mark");
  mlir::OperationState state(mlir::UnknownLoc::get(loop.getContext()), dialect::kContinueOp);
  mlir::OpBuilder::atBlockBegin(loop.getContinueBlock()).create(state);
}

/// Passes can make blocks that recall values depend on each other. They never run, so they are
/// emptied instead.
void emptyUnreachableBlocks(spirv::FuncOp function, Guards &guards) {
  Result<flow::FlatFunction> flat = flow::flatten(function);
  if (!flat || flat->anchors.empty())
    return;
  cfg::Ancestry reachable = cfg::dominators(flat->graph(false));
  auto builder = mlir::OpBuilder::atBlockBegin(&function.getBody().front());
  for (cfg::Index block : flat->order) {
    for (Operation *op :
         reachable.has(block) ? llvm::ArrayRef<Operation *>() : flat->blocks[block].body) {
      for (mlir::Value result : op->getResults())
        if (!result.use_empty())
          result.replaceAllUsesWith(
              spirv::UndefOp::create(builder, op->getLoc(), result.getType()));
      op->erase();
      guards.insert("empty_unreachable");
    }
  }
}

llvm::SmallVector<Operation *> opsInFunctions(mlir::ModuleOp root) {
  llvm::SmallVector<Operation *> ops;
  root.walk([&](spirv::FuncOp function) {
    function.getBody().walk<mlir::WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  });
  return ops;
}

/// Moves what an op's text would lose, or could not read back, to where it is safe.
void makePrintable(Operation *op) {
  const dialect::UpstreamOp *upstream = dialect::findUpstreamOp(op->getName().getStringRef());
  if (upstream && !upstream->keepsAttributes && op->getNumResults() == 1 &&
      !op->getDiscardableAttrDictionary().empty()) {
    createAnnotation(op->getResult(0), op->getDiscardableAttrDictionary().getValue());
    op->setDiscardableAttrs(llvm::ArrayRef<mlir::NamedAttribute>());
  }

  if (!mlir::isa<spirv::SwitchOp>(op))
    return;
  llvm::SmallVector<llvm::APInt> cases = *flow::casesOf(op);
  auto isNumbered = [](mlir::Value value) {
    return value.getDefiningOp() && value.getDefiningOp()->getNumResults() > 1;
  };
  if (dialect::fitsUpstreamSwitch(cases, llvm::any_of(op->getOperands().drop_front(), isNumbered)))
    return;
  auto literals = llvm::map_to_vector(cases, [&](const llvm::APInt &each) -> mlir::Attribute {
    return mlir::IntegerAttr::get(op->getOperand(0).getType(), each);
  });
  mlir::NamedAttrList attrs;
  attrs.set(dialect::kArgsAttr, mlir::ArrayAttr::get(op->getContext(), literals));
  rename(op, "spirv.x.Switch", attrs);
}

} // namespace

void absorbAnnotations(mlir::ModuleOp root) {
  for (Operation *op : opsInFunctions(root))
    if (hasName(op, dialect::kAnnotateOp) && op->getNumOperands() == 1)
      absorb(op);
}

Guards addGuards(mlir::ModuleOp root) {
  Guards guards;
  mlir::SymbolTableCollection symbols;
  llvm::DenseSet<Operation *> opaque;
  root.walk([&](spirv::FuncOp function) {
    if (needsOpaqueCalls(function))
      opaque.insert(function);
    if (!function.isExternal())
      emptyUnreachableBlocks(function, guards);
  });
  llvm::DenseSet<mlir::Value> nonUniform;
  llvm::DenseSet<Operation *> pinned;
  for (Operation *op : opsInFunctions(root)) {
    // A sampled image must be used in its own block, which an inlined call could split.
    if (hasName(op, "spirv.x.SampledImage"))
      for (Operation *user : op->getUsers())
        for (Operation *each = op; each && each != user; each = each->getNextNode())
          pinned.insert(each);
    if (auto call = mlir::dyn_cast<spirv::FunctionCallOp>(op);
        call && (pinned.contains(op) ||
                 opaque.contains(symbols.lookupNearestSymbolFrom(op, call.getCalleeAttr())))) {
      mlir::NamedAttrList attrs(op->getDiscardableAttrDictionary());
      attrs.set(dialect::kArgsAttr, mlir::ArrayAttr::get(op->getContext(), call.getCalleeAttr()));
      attrs.set(kProtectedAttr, mlir::UnitAttr::get(op->getContext()));
      guards.insert(pinned.contains(op) ? "sampled_image_call" : "opaque_call");
      op = rename(op, kOpaqueCallOp, attrs);
    } else if (auto insert = mlir::dyn_cast<spirv::CompositeInsertOp>(op);
               insert && isNested(insert)) {
      guards.insert("nested_insert");
      op = hideInsert(insert);
    } else if (mlir::isa<spirv::SelectionOp, spirv::LoopOp>(op) && !op->getRegion(0).empty()) {
      if (auto loop = mlir::dyn_cast<spirv::LoopOp>(op))
        markContinueTarget(loop, guards);
      keepAlive(op, guards);
    }

    // NonUniform must follow a value to whatever replaces it, as a fused access chain does two.
    if (op->getNumResults() == 1 &&
        (op->removeAttr(kNonUniformAttr) ||
         (mlir::isa<spirv::AccessChainOp>(op) && nonUniform.contains(op->getOperand(0))))) {
      guards.insert("non_uniform");
      nonUniform.insert(op->getResult(0));
      createAnnotation(op->getResult(0),
                       {{kNonUniformAttr, mlir::UnitAttr::get(op->getContext())}});
    }
  }
  return guards;
}

void protect(mlir::ModuleOp root) {
  absorbAnnotations(root);
  addGuards(root);
}

void unprotect(mlir::ModuleOp root) {
  for (Operation *op : opsInFunctions(root)) {
    if (hasName(op, dialect::kKeepAliveOp) && op->getNumSuccessors() != 0) {
      dropKeepAlive(op);
    } else if (hasName(op, dialect::kAnnotateOp) && op->getNumOperands() == 1) {
      absorb(op);
    } else if (hasName(op, dialect::kContinueOp)) {
      auto loop = mlir::dyn_cast<spirv::LoopOp>(op->getParentOp());
      if (loop && !op->getPrevNode() && op->getBlock() == loop.getContinueBlock())
        op->erase();
    } else if (auto args = op->getAttrOfType<mlir::ArrayAttr>(dialect::kArgsAttr);
               args && args.size() == 1 && op->removeAttr(kProtectedAttr)) {
      op->removeAttr(dialect::kArgsAttr);
      op->setAttr("callee", args[0]);
      rename(op, spirv::FunctionCallOp::getOperationName(), op->getAttrs());
    }
  }
  for (Operation *op : opsInFunctions(root))
    makePrintable(op);
}

} // namespace spvrt
