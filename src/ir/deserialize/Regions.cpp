// The regions, blocks and edges of a function, before it has any instruction.
//
// A selection header is split: its instructions stay outside and only its branch enters the region.
// A loop header stays whole inside its region. No edge can leave a region, so an early exit goes to
// the region's last block with a flag set, and a dispatch after the region takes it further.

#include "ir/deserialize/FunctionImporter.h"

namespace spvrt::importer {

using Ending = Node::Ending;

void FunctionImporter::buildRegions() {
  size_t nodeCount = tree.order.size(), edgeCount = 0;
  for (const cfg::Construct &construct : llvm::drop_begin(tree.constructs)) {
    size_t madeUp = function.blocks[construct.header].isLoopHeader() ? 2 : 0;
    nodeCount += 1 + madeUp + construct.earlyExits.size();
    edgeCount += madeUp + 2 * construct.earlyExits.size();
  }
  nodes.reserve(nodeCount);

  for (Index block : tree.order) {
    const cfg::Block &source = function.blocks[block];
    for (const Instruction &instruction : source.body)
      if (instruction.opcode() == spv::Op::OpPhi)
        placements[block].phis.push_back(&instruction);
    edgeCount += source.successors.size();
    if (source.merge != kNone)
      placements[source.merge].merges = tree.headed[block];
    for (Index target : source.successors) {
      if (tree.isBackEdge(tree.source(block), target)) {
        if (auto [known, added] = backEdgeBlocks.try_emplace(target, block); known->second != block)
          known->second = kNone;
        continue;
      }
      ++placements[target].entries;
      placements[target].lastEntry = block;
      // Only a kernel can reach a merge block from outside its construct.
      if (Index merged = placements[target].merges;
          merged != kNone && !tree.nesting.contains(merged, tree.source(block)))
        module.fail(*source.terminator,
                    "control flow is not structured: it reaches a merge block past its header");
    }
  }
  if (!placements[0].phis.empty())
    module.fail(*placements[0].phis.front(), "the entry block cannot have a phi");

  edges.reserve(edgeCount);
  for (Index block : tree.order)
    place(block);
  for (Index construct = 1; construct < regions.size(); ++construct)
    if (function.blocks[tree.constructs[construct].header].isLoopHeader())
      closeLoop(construct);
  for (Index block : tree.order)
    for (Index target : function.blocks[block].successors)
      route(placements[block].exit, target);
  for (Index construct = 1; construct < regions.size(); ++construct)
    connectDispatch(construct);
}

Index FunctionImporter::addNode(Index construct, Index origin, Ending ending) {
  const Region &region = regions[construct];
  mlir::Region &body = construct == 0 ? functionOp.getBody() : region.op->getRegion(0);
  auto *block = new mlir::Block;
  body.getBlocks().insert(region.out == kNone ? body.end() : std::prev(body.end()), block);
  nodes.push_back({.block = block, .construct = construct, .origin = origin, .ending = ending});
  return nodes.size() - 1;
}

void FunctionImporter::addPhiArguments(Index node, Index block) {
  for (const Instruction *phi : placements[block].phis)
    nodes[node].block->addArgument(module.typeOf(phi->type, *phi), module.locationOf(*phi));
}

/// Each edge to the end of a region passes all of its flags, phi operands and escaping values, so
/// their number can be a product of the binary's sizes.
void FunctionImporter::countPassed(size_t count) {
  size_t limit = (size_t{1} << 24) + 4 * module.source.wordCount();
  if ((module.passedValues += count) > limit)
    module.fail(function.instructions.front(),
                "its regions would pass on more than the limit of " + llvm::Twine(limit) +
                    " values",
                ErrorKind::Unsupported);
}

Index FunctionImporter::addEdge(Index from, Index to, mlir::ValueRange arguments) {
  countPassed(nodes[to].block->getNumArguments());
  Edge &edge = edges.emplace_back(Edge{.from = from, .to = to, .arguments = arguments});
  edge.arguments.resize(nodes[to].block->getNumArguments());
  nodes[from].outgoing.push_back(edges.size() - 1);
  nodes[to].incoming.push_back(edges.size() - 1);
  return edges.size() - 1;
}

/// Adds a result to a region, and returns its placeholder.
mlir::Value FunctionImporter::yield(Index construct, mlir::Value value) {
  // With its block argument and its placeholder, a result is as large as several operands.
  countPassed(4);
  regions[construct].yields.push_back(value);
  return regions[construct].results.emplace_back(
      placeholders.addArgument(value.getType(), value.getLoc()));
}

void FunctionImporter::place(Index block) {
  const cfg::Block &source = function.blocks[block];
  Placement &placement = placements[block];
  Index construct = tree.enclosing[block];

  // A loop that is entered by one plain branch follows the instructions before that branch.
  Index before = placement.lastEntry;
  bool followsBranch =
      source.isLoopHeader() && placement.entries == 1 && placement.merges == kNone &&
      tree.source(before) == construct && function.blocks[before].merge == kNone &&
      function.blocks[before].terminator->opcode() == spv::Op::OpBranch &&
      (construct == 0 ||
       function.blocks[tree.constructs[construct].header].continueTarget != block) &&
      placements[before].home != kNone;

  if (followsBranch) {
    placement.arrival = placements[before].home;
  } else if (placement.merges != kNone && tree.constructs[placement.merges].earlyExits.empty()) {
    // With no dispatch in between, a merge block simply goes on after its region.
    placement.arrival = regions[placement.merges].holder;
    placement.phiValues = regions[placement.merges].results;
  } else {
    placement.arrival = addNode(construct, block, Ending::Original);
    addPhiArguments(placement.arrival, block);
    llvm::append_range(placement.phiValues, nodes[placement.arrival].block->getArguments());
  }
  nodes[placement.arrival].origin = block;
  placement.home = placement.exit = placement.arrival;
  if (source.merge == kNone)
    return;

  openRegion(block);
  const Region &region = regions[tree.headed[block]];
  if (source.isSelectionHeader()) {
    placement.before = region.op;
    placement.exit = region.entry;
    return;
  }
  placement.home = placement.exit = addNode(tree.headed[block], block, Ending::Original);
  addPhiArguments(placement.home, block);
  if (followsBranch) {
    placements[before].before = region.op;
    placements[before].exit = region.entry;
    nodes[region.entry].origin = before;
  } else {
    nodes[region.entry].ending = Ending::MadeUp;
    addEdge(region.entry, placement.home, placement.phiValues);
  }
  mlir::Block::BlockArgListType arguments = nodes[placement.home].block->getArguments();
  placement.phiValues.assign(arguments.begin(), arguments.end());
}

void FunctionImporter::openRegion(Index block) {
  const cfg::Block &source = function.blocks[block];
  Index construct = tree.headed[block];
  Region &region = regions[construct];
  region.holder = placements[block].arrival;

  mlir::Location location = module.locationOf(*source.mergeInstruction);
  region.op = source.isLoopHeader() ? module.make<spirv::LoopOp>(location).getOperation()
                                    : module.make<spirv::SelectionOp>(location);
  nodes[region.holder].block->push_back(region.op);
  region.entry = addNode(construct, block, Ending::Original);
  region.out = addNode(construct, block, Ending::Merge);

  mlir::Block *out = nodes[region.out].block;
  const std::vector<Index> &exits = tree.constructs[construct].earlyExits;
  for (size_t i = 0; i < exits.size(); ++i)
    out->addArgument(builder.getI1Type(), builder.getUnknownLoc());
  for (size_t i = 0; i <= exits.size(); ++i) {
    region.firstPhis.push_back(out->getNumArguments());
    addPhiArguments(region.out, i < exits.size() ? exits[i] : source.merge);
  }
  for (mlir::Value argument : out->getArguments())
    yield(construct, argument);
}

/// Upstream wants one block to branch back, the last but one, and takes it for the continue target.
void FunctionImporter::closeLoop(Index construct) {
  Index header = tree.constructs[construct].header;
  Region &region = regions[construct];
  Index back = backEdgeBlocks.lookup_or(header, kNone);
  if (back != kNone && tree.enclosing[back] == construct && tree.headed[back] == kNone) {
    region.latch = placements[back].exit;
    nodes[region.latch].block->moveBefore(nodes[region.out].block);
  } else {
    region.latch = addNode(construct, header, Ending::MadeUp);
    addPhiArguments(region.latch, header);
    addEdge(region.latch, placements[header].home, nodes[region.latch].block->getArguments());
  }

  Index target = function.blocks[header].continueTarget;
  Index start = target == header ? placements[header].home : placements[target].arrival;
  if (start != region.latch) {
    builder.setInsertionPointToStart(nodes[start].block);
    createMarker(dialect::kContinueOp, builder.getUnknownLoc());
  }
}

/// Adds the edge that leaves `from` on the way to the SPIR-V block `target`.
Index FunctionImporter::route(Index from, Index target) {
  Index construct = nodes[from].construct;
  const Region &region = regions[construct];
  if (tree.destination(construct, target) == construct) {
    if (tree.headed[target] != construct)
      return addEdge(from, placements[target].arrival);
    bool direct = from == region.entry || from == region.latch;
    return addEdge(from, direct ? placements[target].home : region.latch);
  }

  const std::vector<Index> &exits = tree.constructs[construct].earlyExits;
  size_t taken = llvm::find(exits, target) - exits.begin();
  llvm::SmallVector<mlir::Value, 2> raised;
  for (size_t i = 0; i < exits.size(); ++i)
    raised.push_back(flag(i == taken));
  Index edge = addEdge(from, region.out, raised);
  edges[edge].firstPhi = region.firstPhis[taken];
  return edge;
}

/// Tests each flag in turn. The last test falls through to the merge block, reachable or not.
void FunctionImporter::connectDispatch(Index construct) {
  const cfg::Construct &source = tree.constructs[construct];
  const Region &region = regions[construct];
  Index merge = function.blocks[source.header].merge;
  auto forward = [&](Index from, Index target, size_t exit) {
    Edge &edge = edges[route(from, target)];
    std::copy_n(region.results.begin() + region.firstPhis[exit], placements[target].phis.size(),
                edge.arguments.begin() + edge.firstPhi);
  };

  Index node = region.holder;
  for (auto [exit, target] : llvm::enumerate(source.earlyExits)) {
    nodes[node].ending = Ending::Dispatch;
    nodes[node].flag = region.results[exit];
    forward(node, target, exit);
    if (exit + 1 == source.earlyExits.size()) {
      forward(node, merge, exit + 1);
    } else {
      Index next = addNode(source.parent, source.header, Ending::Dispatch);
      nodes[next].block->moveBefore(nodes[node].block->getNextNode());
      addEdge(std::exchange(node, next), next);
    }
  }
}

} // namespace spvrt::importer
