// Undoes what import added so that the program fits into regions.

#include "ir/flatten/Rejoin.h"

#include "ir/dialect/Rules.h"

namespace spvrt::flow {
namespace {

bool isUndefined(mlir::Value value) { return value.getDefiningOp<spirv::UndefOp>(); }

class Rejoiner {
public:
  explicit Rejoiner(FlatFunction &function)
      : flat(function), blocks(function.blocks), incoming(blocks.size()),
        replacements(blocks.size(), kNone), declared(blocks.size()) {}

  bool run(bool bypass, ParallelEdges parallelEdges) {
    std::vector<Index> before = flat.graph(true).reversePostOrder();
    for (Index block : before) {
      for (Index edge = 0; edge < blocks[block].edges.size(); ++edge)
        incoming[blocks[block].edges[edge].to].push_back({block, edge});
      for (Index target : {blocks[block].merge, blocks[block].continueTarget})
        if (target != kNone)
          declared[target] = true;
      for (mlir::Operation *op : blocks[block].body)
        if (dialect::hasName(op, dialect::kPhiOp) && op->getNumOperands() == 1)
          kept.insert(flat.resolve(op->getOperand(0)));
    }
    if (bypass) {
      // Outermost first, so that each edge is moved once.
      for (Index block : before)
        bypassDispatch(block);
      for (Index block : before)
        bypassMadeUp(block);
      for (FlatBlock &block : blocks)
        for (Index *target : {&block.merge, &block.continueTarget})
          while (*target != kNone && isBypassed(*target))
            *target = replacements[*target];
    }

    dominators = cfg::dominators(flat.graph(false));
    for (bool changed = true; changed;) {
      changed = false;
      for (Index block : before)
        changed |= aliasPhis(block);
    }
    flat.order = anyBypassed ? flat.graph(true).reversePostOrder() : std::move(before);
    llvm::append_range(flat.order, flat.dead);
    if (!detached.empty() && !usesAreDominated())
      return false;
    if (separateParallelEdges(parallelEdges)) {
      flat.order = flat.graph(true).reversePostOrder();
      llvm::append_range(flat.order, flat.dead);
      dominators = cfg::dominators(flat.graph(false));
    }
    if (!flat.anchors.empty())
      delayRecalls();
    return true;
  }

private:
  struct Incoming {
    Index from;
    Index edge;
  };

  bool isBypassed(Index block) const { return replacements[block] != kNone; }
  FlatEdge &edgeOf(Incoming each) { return blocks[each.from].edges[each.edge]; }

  auto liveIncoming(Index block) {
    return llvm::make_filter_range(incoming[block],
                                   [this](Incoming each) { return !isBypassed(each.from); });
  }

  /// Whether a block does nothing but branch.
  bool isBare(Index block) const {
    return block != 0 && blocks[block].body.empty() && !blocks[block].label &&
           blocks[block].before.empty() && blocks[block].after.empty() && !blocks[block].construct;
  }

  /// What `value` is on an edge into `block`.
  mlir::Value onEdge(mlir::Value value, Index block, const FlatEdge &edge) {
    auto phi = mlir::dyn_cast<mlir::BlockArgument>(flat.resolve(value));
    return phi && !blocks[block].phis.empty() && phi.getOwner() == blocks[block].phis[0].getOwner()
               ? edge.arguments[phi.getArgNumber()]
               : value;
  }

  /// Sends each edge into `block` on to where `next` says it would have gone from there. The
  /// block's phis remember what they were given, in case a value escapes through one.
  void skip(Index block, Index replacement,
            llvm::function_ref<const FlatEdge *(const FlatEdge &)> next) {
    for (mlir::Value phi : blocks[block].phis)
      detached[phi];
    for (Incoming each : liveIncoming(block)) {
      FlatEdge &edge = edgeOf(each);
      for (auto [phi, value] : llvm::zip(blocks[block].phis, edge.arguments))
        detached[phi].push_back(value);
      FlatEdge onward = *next(edge);
      for (mlir::Value &argument : onward.arguments)
        argument = onEdge(argument, block, edge);
      edge = std::move(onward);
      incoming[edge.to].push_back(each);
    }
    replacements[block] = replacement;
    anyBypassed = true;
  }

  /// The dispatch blocks after the region of `header`, if they have the form that import gives.
  llvm::SmallVector<Index, 2> findDispatch(const FlatBlock &header) {
    auto count = header.construct->getRegion(0).back().back().getAttrOfType<mlir::IntegerAttr>(
        dialect::kExitsAttr);
    llvm::SmallVector<Index, 2> tests;
    for (Index block = header.merge; count && count.getValue().ugt(tests.size());) {
      if (!isBare(block) || llvm::is_contained(tests, block) ||
          !mlir::isa_and_nonnull<spirv::BranchConditionalOp>(blocks[block].terminator) ||
          (!tests.empty() && !blocks[block].phis.empty()))
        return {};
      tests.push_back(block);
      block = blocks[block].edges[1].to;
      // It becomes the merge block, so it must be no other construct's.
      if (!llvm::hasSingleElement(liveIncoming(block)) || declared[block])
        return {};
    }
    return tests;
  }

  void bypassDispatch(Index header) {
    if (!blocks[header].construct)
      return;
    llvm::SmallVector<Index, 2> tests = findDispatch(blocks[header]);
    if (tests.empty())
      return;
    Index out = tests.front();
    auto follow = [&](const FlatEdge &edge) -> const FlatEdge * {
      for (Index test : tests) {
        mlir::Value flag = flat.resolve(onEdge(blocks[test].terminator->getOperand(0), out, edge));
        auto constant = flag.getDefiningOp<spirv::ConstantOp>();
        auto truth = constant ? mlir::dyn_cast<mlir::BoolAttr>(constant.getValue()) : nullptr;
        if (!truth)
          return nullptr;
        if (truth.getValue())
          return &blocks[test].edges[0];
      }
      return &blocks[tests.back()].edges[1];
    };
    if (!llvm::all_of(liveIncoming(out), [&](Incoming each) { return follow(edgeOf(each)); }))
      return;
    Index merge = blocks[tests.back()].edges[1].to;
    skip(out, merge, follow);
    for (Index test : tests)
      replacements[test] = merge;
  }

  void bypassMadeUp(Index block) {
    const FlatBlock &self = blocks[block];
    if (isBare(block) && !isBypassed(block) && self.edges.size() == 1 && self.terminator &&
        self.terminator->hasAttr(dialect::kMadeUpAttr) && self.edges[0].to != block)
      skip(block, self.edges[0].to, [&](const FlatEdge &) { return &self.edges[0]; });
  }

  /// Makes each phi that has only one value an alias of it.
  bool aliasPhis(Index block) {
    bool changed = false;
    for (mlir::BlockArgument phi : blocks[block].phis) {
      if (flat.aliases.contains(phi) || kept.contains(phi))
        continue;
      dialect::OneValue<mlir::Value> values(phi);
      auto see = [&](mlir::Value value, bool canBeTaken) {
        value = flat.resolve(value);
        values.add(value, isUndefined(value), canBeTaken);
      };
      if (isBypassed(block))
        for (mlir::Value value : detached[phi])
          see(value, false);
      else
        for (Incoming each : liveIncoming(block))
          see(edgeOf(each).arguments[phi.getArgNumber()], dominators.has(each.from));
      if (values.holds() && values.value()) {
        flat.aliases[phi] = values.value();
        changed = true;
      }
    }
    return changed;
  }

  ValueMap<Index> definingBlocks() const {
    ValueMap<Index> result(flat.opCount);
    for (Index block : flat.order) {
      for (mlir::Value phi : blocks[block].phis)
        result[phi] = block;
      for (mlir::Operation *op : blocks[block].body)
        for (mlir::Value value : op->getResults())
          result[value] = block;
    }
    return result;
  }

  /// Whether `test` holds for every value that the instructions of a block use.
  bool allUses(Index block, bool withPhiOperands, llvm::function_ref<bool(mlir::Value)> test) {
    const FlatBlock &self = blocks[block];
    auto allOf = [&](llvm::ArrayRef<mlir::OpOperand> operands) {
      return llvm::all_of(operands, [&](const mlir::OpOperand &each) { return test(each.get()); });
    };
    for (mlir::Operation *op : self.body)
      if (!allOf(op->getOpOperands()))
        return false;
    if (self.terminator && !mlir::isa<spirv::BranchOp>(self.terminator) &&
        !allOf(self.terminator->getOpOperands().take_front(self.edges.empty() ? ~size_t{0} : 1)))
      return false;
    for (const FlatEdge &edge : self.edges)
      for (auto [phi, value] : llvm::zip(blocks[edge.to].phis, edge.arguments))
        if (withPhiOperands && !flat.aliases.contains(phi) && !test(value))
          return false;
    return true;
  }

  bool usesAreDominated() {
    ValueMap<Index> homes = definingBlocks();
    return llvm::all_of(flat.order, [&](Index block) {
      return allUses(block, true, [&](mlir::Value value) {
        value = flat.resolve(value);
        if (detached.contains(flat.recall(value)))
          return false;
        auto home = homes.find(value);
        return home == homes.end() || !dominators.has(block) ||
               dominators.contains(home->second, block);
      });
    });
  }

  /// A phi has one value for each parent block, so edges between the same two blocks must pass the
  /// same values. From SPIR-V 1.6 on, a conditional branch cannot have such edges at all.
  bool separateParallelEdges(ParallelEdges parallelEdges) {
    size_t count = blocks.size();
    for (Index block : flat.order) {
      if (llvm::ArrayRef<FlatEdge> edges = blocks[block].edges;
          edges.size() < 2 || (edges.size() == 2 && edges[0].to != edges[1].to))
        continue;
      llvm::SmallDenseMap<Index, Index> firstEdges(blocks[block].edges.size());
      bool forbidden = parallelEdges == ParallelEdges::Forbidden &&
                       mlir::isa_and_nonnull<spirv::BranchConditionalOp>(blocks[block].terminator);
      for (Index i = 0; i < blocks[block].edges.size(); ++i) {
        FlatEdge &edge = blocks[block].edges[i];
        auto [first, added] = firstEdges.try_emplace(edge.to, i);
        if (added || (!forbidden && passSame(edge, blocks[block].edges[first->second])))
          continue;
        FlatEdge moved = std::exchange(edge, {static_cast<Index>(blocks.size())});
        blocks.emplace_back().edges.push_back(std::move(moved));
      }
    }
    return blocks.size() != count;
  }

  bool passSame(const FlatEdge &a, const FlatEdge &b) {
    for (auto [phi, left, right] : llvm::zip(blocks[a.to].phis, a.arguments, b.arguments))
      if (!flat.aliases.contains(phi) &&
          flat.recall(flat.resolve(left)) != flat.recall(flat.resolve(right)))
        return false;
    return true;
  }

  /// An unreachable block needs no dominance, but must still come after what it uses.
  void delayRecalls() {
    ValueMap<Index> homes = definingBlocks();
    std::vector<bool> placed(blocks.size());
    std::vector<Index> original = std::exchange(flat.order, {}), waiting = original;
    auto place = [&](Index block) {
      auto isPlaced = [&](mlir::Value value) -> bool {
        Index home = homes.lookup_or(flat.recall(flat.resolve(value)), block);
        return home == block || placed[home];
      };
      if (!dominators.has(block) && !allUses(block, false, isPlaced))
        return false;
      placed[block] = true;
      flat.order.push_back(block);
      return true;
    };
    while (std::erase_if(waiting, place) != 0)
      continue;
    // A pass has made such blocks need each other. They never run, so any values will do.
    if (!waiting.empty()) {
      flat.anchors.clear();
      flat.order = original;
    }
  }

  FlatFunction &flat;
  std::vector<FlatBlock> &blocks;
  std::vector<llvm::SmallVector<Incoming, 2>> incoming;
  /// For a bypassed block, the one that takes its place as a merge block or continue target.
  std::vector<Index> replacements;
  bool anyBypassed = false;
  /// Whether a block is a merge block or a continue target.
  std::vector<bool> declared;
  cfg::Ancestry dominators;
  /// The operands of `spirv.x.phi` ops.
  llvm::DenseSet<mlir::Value> kept;
  /// The phis of bypassed blocks, with the values that they were given.
  ValueMap<llvm::SmallVector<mlir::Value, 2>> detached;
};

} // namespace

bool rejoin(FlatFunction &function, bool bypass, ParallelEdges parallelEdges) {
  if (function.blocks.size() == 1) {
    function.order = {0};
    return true;
  }
  return Rejoiner(function).run(bypass, parallelEdges);
}

} // namespace spvrt::flow
