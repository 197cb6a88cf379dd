#include "spirv/explain/Nest.h"

#include <deque>
#include <numeric>

namespace spvrt::explain {
namespace {

using Kind = Construct::Kind;

class Builder {
public:
  Builder(const cfg::Function &function, const std::set<std::pair<Index, Index>> &intruding,
          Nest &nest)
      : blocks(function.blocks), intruding(intruding), nest(nest) {}

  void run() {
    nest.constructs.emplace_back();
    claim(0, 0);
    flood(0);
    for (Index next = 1; next < nest.constructs.size(); ++next)
      fill(next);
  }

private:
  Index add(Kind kind, Index parent, Index entry) {
    auto index = static_cast<Index>(nest.constructs.size());
    Construct construct = nest.constructs[parent];
    construct.kind = kind;
    construct.parent = parent;
    construct.entry = entry;
    if (kind == Kind::Loop)
      construct = {kind, parent, entry, index};
    else if (kind == Kind::Switch)
      construct.breakable = index;
    else if (kind == Kind::Continue)
      construct.continuing = index;
    nest.constructs.push_back(construct);
    return index;
  }

  void claim(Index block, Index construct) {
    if (nest.isLive(block))
      return;
    nest.home[block] = construct;
    pending.push_back(block);
  }

  /// Spreads from the pending blocks, and steps over each nested construct to its merge block.
  void flood(Index construct) {
    while (!pending.empty()) {
      Index index = pending.front();
      pending.pop_front();
      const cfg::Block &block = blocks[index];
      if (block.merge == kNone) {
        for (Index successor : block.successors)
          if (!intruding.contains({index, successor}))
            claim(successor, construct);
        continue;
      }
      Kind kind = block.terminator->opcode() == spv::Op::OpSwitch ? Kind::Switch : Kind::Selection;
      nest.headed[index] = add(block.isLoopHeader() ? Kind::Loop : kind, construct, index);
      if (nest.merged[block.merge] == kNone)
        nest.merged[block.merge] = nest.headed[index];
      claim(block.merge, construct);
    }
  }

  void fill(Index construct) {
    Kind kind = nest.constructs[construct].kind;
    Index entry = nest.constructs[construct].entry;
    const cfg::Block &header = blocks[entry];
    if (kind == Kind::Continue)
      return; // Filled before the body of its loop.
    if (kind == Kind::Case) {
      pending.push_back(entry);
      return flood(construct);
    }
    if (kind == Kind::Loop && !nest.isLive(header.continueTarget)) {
      Index continuing = add(Kind::Continue, construct, header.continueTarget);
      claim(header.continueTarget, continuing);
      flood(continuing);
    }
    for (Index successor : header.successors) {
      if (intruding.contains({entry, successor}))
        continue;
      if (kind != Kind::Switch)
        claim(successor, construct);
      else if (!nest.isLive(successor))
        nest.home[successor] = add(Kind::Case, construct, successor);
    }
    flood(construct);
  }

  const std::vector<cfg::Block> &blocks;
  const std::set<std::pair<Index, Index>> &intruding;
  Nest &nest;
  std::deque<Index> pending;
};

} // namespace

Nest::Nest(const cfg::Function &function, const std::set<std::pair<Index, Index>> &intruding)
    : home(function.blocks.size(), kNone), headed(home), merged(home) {
  Builder(function, intruding, *this).run();
  std::vector<Index> parents;
  parents.reserve(constructs.size());
  for (const Construct &construct : constructs)
    parents.push_back(construct.parent);
  std::vector<Index> order(constructs.size());
  std::iota(order.begin(), order.end(), 0);
  nesting = cfg::Ancestry(parents, order);
}

std::vector<std::pair<EdgeKind, Index>> legalExits(const cfg::Function &function, const Nest &nest,
                                                   Index index) {
  const Construct &construct = nest.constructs[index];
  auto headerOf = [&](Index of) -> const cfg::Block & {
    return function.blocks[nest.constructs[of].entry];
  };
  std::vector<std::pair<EdgeKind, Index>> exits;
  if (construct.kind == Kind::Selection)
    exits.emplace_back(EdgeKind::Merge, headerOf(index).merge);
  if (construct.breakable != kNone)
    exits.emplace_back(EdgeKind::Break, headerOf(construct.breakable).merge);
  // A selection in a continue construct must come to its merge block before the loop goes on or
  // ends.
  if (construct.loop == kNone || (construct.continuing != kNone && construct.continuing != index))
    return exits;
  Index header = nest.constructs[construct.loop].entry;
  const cfg::Block &loop = function.blocks[header];
  exits.emplace_back(EdgeKind::Break, loop.merge);
  if (construct.kind == Kind::Continue || loop.continueTarget == header)
    exits.emplace_back(EdgeKind::Back, header);
  else
    exits.emplace_back(EdgeKind::Continue, loop.continueTarget);
  return exits;
}

EdgeKind classify(const cfg::Function &function, const Nest &nest, Index from, Index to) {
  Index source = nest.source(from);
  for (auto [kind, target] : legalExits(function, nest, source))
    if (target == to)
      return kind;
  if (nest.merged[to] != kNone)
    return EdgeKind::Illegal;
  const Construct &around = nest.constructs[source];
  const Construct &target = nest.constructs[nest.home[to]];
  if (nest.home[to] == source)
    return EdgeKind::Plain;
  if (target.kind != Kind::Case || target.entry != to)
    return EdgeKind::Illegal;
  if (target.parent == source)
    return EdgeKind::Plain;
  bool fromSibling = around.kind == Kind::Case && around.parent == target.parent;
  return fromSibling ? EdgeKind::Fallthrough : EdgeKind::Illegal;
}

} // namespace spvrt::explain
