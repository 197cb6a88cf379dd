#include "ir/dialect/Errors.h"
#include "ir/flatten/Rejoin.h"
#include "spirv/cfg/ConstructTree.h"

namespace spvrt::flow {
namespace {

bool isGlobalValue(mlir::Operation *op, llvm::StringRef name) {
  return mlir::isa<spirv::ConstantOp, spirv::UndefOp, spirv::AddressOfOp, spirv::ReferenceOfOp,
                   spirv::EXTConstantCompositeReplicateOp>(op) ||
         name == dialect::kRefOp || name == dialect::kRecallOp;
}

bool isVariable(mlir::Operation *op, llvm::StringRef name) {
  return op->getNumResults() == 1 &&
         (mlir::isa<spirv::VariableOp>(op) || name == "spirv.x.Variable" ||
          name == "spirv.x.UntypedVariableKHR");
}

class Flattener {
public:
  explicit Flattener(DeadBlocks deadBlocks) : deadBlocks(deadBlocks) {}

  FlatFunction run(spirv::FuncOp function) && {
    startBlocks(function.getBody(), function.getBody().begin());
    flat.blocks[0].phis = {}; // The entry's arguments are the parameters.
    while (!pending.empty()) {
      Start start = pending.pop_back_val();
      depth = start.depth;
      if (isDead(start.first)) {
        if (deadBlocks == DeadBlocks::Dropped)
          continue;
        flat.dead.push_back(start.block);
      }
      fill(start.first, start.block);
    }
    std::ranges::sort(flat.dead);
    return std::move(flat);
  }

private:
  struct Start {
    mlir::Operation *first;
    Index block;
    Index depth;
  };

  [[noreturn]] void fail(const llvm::Twine &message) const {
    throw dialect::Failure{dialect::errorAt(current, message)};
  }

  static bool isDead(mlir::Operation *first) {
    mlir::Block *block = first->getBlock();
    return block->hasNoPredecessors() && !block->isEntryBlock() &&
           mlir::isa<spirv::FuncOp>(block->getParentOp()) &&
           llvm::all_of(*block, [](mlir::Operation &op) { return op.getNumRegions() == 0; }) &&
           mlir::isa<spirv::UnreachableOp>(block->back()) &&
           dialect::hasName(first, dialect::kDeadOp);
  }

  Index addBlock() {
    // A vector would copy the blocks, since their moves are not declared noexcept.
    if (flat.blocks.size() == flat.blocks.capacity()) {
      std::vector<FlatBlock> larger;
      larger.reserve(2 * flat.blocks.size() + 1);
      std::ranges::move(flat.blocks, std::back_inserter(larger));
      flat.blocks = std::move(larger);
    }
    flat.blocks.emplace_back();
    return flat.blocks.size() - 1;
  }

  /// Gives each MLIR block from `first` on its flat block, to be filled later.
  void startBlocks(mlir::Region &region, mlir::Region::iterator first) {
    for (mlir::Block &block : llvm::make_range(first, region.end())) {
      Index index = starts[&block] = addBlock();
      flat.blocks[index].phis = block.getArguments();
      pending.push_back({&block.front(), index, depth});
    }
  }

  /// Adds ops to a flat block, from `op` up to a terminator, entering and leaving regions.
  void fill(mlir::Operation *op, Index block) {
    while (true) {
      current = op;
      ++flat.opCount;
      if (mlir::isa<spirv::SelectionOp, spirv::LoopOp>(op)) {
        op = op->getRegion(0).empty() ? op->getNextNode() : enter(op);
      } else if (mlir::isa<spirv::MergeOp>(op)) {
        op = leave(op);
      } else if (op->getNextNode()) {
        add(op, block);
        op = op->getNextNode();
      } else {
        return terminate(op, block);
      }
      if (!op)
        fail("cannot end a block");
    }
  }

  /// Returns the first op of the region.
  mlir::Operation *enter(mlir::Operation *op) {
    mlir::Region &region = op->getRegion(0);
    if (region.getNumArguments() != 0)
      fail("cannot have arguments");
    if (++depth > cfg::kMaxNestingDepth)
      fail("is nested deeper than the limit of " + llvm::Twine(cfg::kMaxNestingDepth));
    startBlocks(region, std::next(region.begin()));
    if (auto loop = mlir::dyn_cast<spirv::LoopOp>(op)) {
      FlatBlock &header = flat.blocks[starts[loop.getHeaderBlock()]];
      header.construct = op;
      header.merge = starts[loop.getMergeBlock()];
      header.continueTarget = starts[loop.getContinueBlock()];
    }
    return &region.front().front();
  }

  /// Returns the op after the region.
  mlir::Operation *leave(mlir::Operation *merge) {
    mlir::Operation *parent = merge->getParentOp();
    // Upstream's verifier does not check this.
    bool fits = merge->getNumOperands() == parent->getNumResults();
    for (unsigned i = 0; fits && i < parent->getNumResults(); ++i) {
      fits = merge->getOperand(i).getType() == parent->getResult(i).getType();
      flat.aliases[parent->getResult(i)] = merge->getOperand(i);
    }
    if (!fits)
      fail("must yield the results of its region");
    --depth;
    return parent->getNextNode();
  }

  void add(mlir::Operation *op, Index block) {
    llvm::StringRef name = op->getName().getStringRef();
    if (name == dialect::kLabelOp) {
      // Where a pass has joined two blocks, a label that is named must stay.
      if (mlir::Operation *&label = flat.blocks[block].label;
          !label || !label->hasAttr(dialect::kTagAttr))
        label = op;
    } else if (name == dialect::kContinueOp) {
      auto loop = mlir::dyn_cast<spirv::LoopOp>(op->getParentOp());
      if (!loop)
        fail("must be directly inside a loop");
      flat.blocks[starts[loop.getHeaderBlock()]].continueTarget = block;
    } else if (name == dialect::kAnchorOp && op->getNumOperands() == 1) {
      mlir::Attribute tag = op->getAttr(dialect::kTagAttr);
      if (auto [known, added] = flat.anchors.try_emplace(tag, op->getOperand(0)); !added)
        known->second = nullptr;
    } else if (auto side =
                   op->getRawDictionaryAttrs().getAs<mlir::StringAttr>(dialect::kOutsideAttr)) {
      (side == "before" ? flat.blocks[block].before : flat.blocks[block].after).push_back(op);
    } else if (!isGlobalValue(op, name) && name != dialect::kDeadOp) {
      flat.variableCount += isVariable(op, name);
      flat.blocks[block].body.push_back(op);
    }
  }

  void terminate(mlir::Operation *op, Index block) {
    bool isHeader = op->getNumSuccessors() != 0 && !mlir::isa<spirv::BranchOp>(op) &&
                    op->getBlock()->isEntryBlock() &&
                    mlir::isa<spirv::SelectionOp>(op->getParentOp());
    // Only a plain or a conditional branch may follow OpLoopMerge.
    if (flat.blocks[block].construct &&
        (isHeader || !(mlir::isa<spirv::BranchOp, spirv::BranchConditionalOp>(op) ||
                       dialect::hasName(op, "spirv.x.BranchConditional")))) {
      Index rest = addBlock();
      flat.blocks[std::exchange(block, rest)].edges.push_back({rest});
    }

    if (op->getNumSuccessors() != 0 &&
        !mlir::isa<spirv::BranchOp, spirv::BranchConditionalOp>(op)) {
      std::optional<llvm::SmallVector<llvm::APInt>> cases = casesOf(op);
      if (op->getNumSuccessors() != (cases ? cases->size() + 1 : 2) || op->getNumOperands() == 0 ||
          !(cases || dialect::hasName(op, "spirv.x.BranchConditional")))
        fail("does not have the operands and successors of a branch");
    }

    FlatBlock &flatBlock = flat.blocks[block];
    flatBlock.terminator = op;
    if (isHeader) {
      flatBlock.construct = op->getParentOp();
      flatBlock.merge = starts[&op->getParentRegion()->back()];
    }

    // Every branch has its successors' operands in their order, after the selector if it has one.
    unsigned next = mlir::isa<spirv::BranchOp>(op) ? 0 : 1;
    flatBlock.edges.reserve(op->getNumSuccessors());
    for (mlir::BlockOperand &successor : op->getBlockOperands()) {
      FlatEdge &edge = flatBlock.edges.emplace_back(FlatEdge{starts[successor.get()]});
      for (mlir::BlockArgument argument : successor.get()->getArguments()) {
        if (next >= op->getNumOperands() || op->getOperand(next).getType() != argument.getType())
          fail("does not pass the arguments of its successors");
        edge.arguments.push_back(op->getOperand(next++));
      }
    }
  }

  DeadBlocks deadBlocks;
  mlir::Operation *current = nullptr;
  FlatFunction flat;
  llvm::SmallDenseMap<mlir::Block *, Index, 16> starts;
  llvm::SmallVector<Start> pending;
  /// How many selections and loops are around `current`.
  Index depth = 0;
};

} // namespace

Result<FlatFunction> flatten(spirv::FuncOp function, ParallelEdges parallelEdges,
                             DeadBlocks deadBlocks) {
  try {
    FlatFunction flat = Flattener(deadBlocks).run(function);
    if (!rejoin(flat, true, parallelEdges)) {
      flat = Flattener(deadBlocks).run(function);
      rejoin(flat, false, parallelEdges);
    }
    return flat;
  } catch (dialect::Failure &failure) {
    return std::move(failure.error);
  }
}

std::optional<llvm::SmallVector<llvm::APInt>> casesOf(mlir::Operation *terminator) {
  auto upstream = mlir::dyn_cast<spirv::SwitchOp>(terminator);
  if ((!upstream && !dialect::hasName(terminator, "spirv.x.Switch")) ||
      terminator->getNumOperands() == 0 ||
      !mlir::isa<mlir::IntegerType>(terminator->getOperand(0).getType()))
    return std::nullopt;
  llvm::SmallVector<llvm::APInt> cases;
  if (upstream && upstream.getLiteralsAttr())
    llvm::append_range(cases, upstream.getLiteralsAttr());
  else if (auto args = terminator->getAttrOfType<mlir::ArrayAttr>(dialect::kArgsAttr))
    for (mlir::Attribute arg : args)
      if (auto number = mlir::dyn_cast<mlir::IntegerAttr>(arg))
        cases.push_back(number.getValue());
  for (llvm::APInt &each : cases)
    each = each.sextOrTrunc(terminator->getOperand(0).getType().getIntOrFloatBitWidth());
  return cases;
}

bool isGlobalValue(mlir::Operation *op) { return isGlobalValue(op, op->getName().getStringRef()); }

bool isVariable(mlir::Operation *op) { return isVariable(op, op->getName().getStringRef()); }

mlir::Value FlatFunction::resolve(mlir::Value value) {
  auto first = aliases.find(value);
  if (first == aliases.end())
    return value;
  mlir::Value root = first->second;
  while (mlir::Value next = aliases.lookup(root))
    root = next;
  for (value = std::exchange(first->second, root); value != root;)
    value = std::exchange(aliases[value], root);
  return root;
}

mlir::Value FlatFunction::recall(mlir::Value value) {
  if (!anchors.empty() && dialect::hasName(value.getDefiningOp(), dialect::kRecallOp))
    if (mlir::Value anchored = anchors.lookup(value.getDefiningOp()->getAttr(dialect::kTagAttr));
        anchored && anchored.getType() == value.getType())
      return resolve(anchored);
  return value;
}

cfg::Digraph FlatFunction::graph(bool structural) const {
  cfg::EdgeList list;
  list.reserve(2 * blocks.size());
  for (auto [index, block] : llvm::enumerate(blocks)) {
    for (const FlatEdge &edge : block.edges)
      list.emplace_back(index, edge.to);
    for (Index declared : {block.continueTarget, block.merge})
      if (structural && declared != kNone)
        list.emplace_back(index, declared);
  }
  return {blocks.size(), list};
}

} // namespace spvrt::flow
