#include "spirv/explain/Rules.h"

#include "spirv/cfg/ConstructTree.h"

#include <algorithm>
#include <map>
#include <set>

namespace spvrt::explain {
namespace {

using Kind = Construct::Kind;

class Checker {
public:
  Checker(const cfg::Function &function, const Nest &nest)
      : function(function), blocks(function.blocks), nest(nest), rank(blocks.size()),
        isDeclared(blocks.size()), backEdgeBlock(blocks.size(), kNone) {}

  std::vector<Violation> run(bool isShader) {
    checkBlockOrder();
    if (isShader) {
      checkDeclarations();
      checkDepth();
      std::vector<Index> order = function.structuralGraph().reversePostOrder();
      for (Index i = 0; i < order.size(); ++i)
        rank[order[i]] = i;
      for (Index block : order)
        checkTerminator(block);
      for (Index block : order) {
        if (blocks[block].isLoopHeader() && backEdgeBlock[block] == kNone)
          report({Rule::NoBackEdge, block});
        if (nest.constructs[nest.source(block)].kind == Kind::Switch)
          checkCaseOrder(block);
      }
    }
    std::vector<Violation> result;
    result.reserve(found.size());
    for (const auto &[block, violation] : found)
      result.push_back(violation);
    return result;
  }

private:
  void report(const Violation &violation) { found.emplace(violation.from, violation); }

  /// A case is as deep as its switch, and a continue construct as its loop.
  void checkDepth() {
    std::vector<size_t> depths(nest.constructs.size());
    for (Index index = 1; index < depths.size(); ++index) {
      const Construct &construct = nest.constructs[index];
      bool hasHeader = construct.kind != Kind::Case && construct.kind != Kind::Continue;
      depths[index] = depths[construct.parent] + hasHeader;
      if (hasHeader && depths[index] == cfg::kMaxNestingDepth + 1)
        report({Rule::TooDeep, construct.entry});
    }
  }

  void checkBlockOrder() {
    cfg::Digraph graph = function.branchGraph();
    cfg::Ancestry dominance = cfg::dominators(graph);
    std::vector<Index> dominator(blocks.size(), kNone);
    for (Index block : graph.reversePostOrder()) {
      for (Index successor : graph.successors(block)) {
        if (dominator[successor] != kNone)
          continue;
        Index nearest = block;
        while (!dominance.contains(nearest, successor))
          nearest = dominator[nearest];
        dominator[successor] = nearest;
        if (nearest > successor)
          report({Rule::BlockOrder, successor, kNone, nearest});
      }
    }
  }

  /// The first three rules also hold for dead blocks.
  void checkDeclarations() {
    std::vector<Index> headerOf(blocks.size(), kNone);
    for (Index block = 0; block < blocks.size(); ++block)
      if (nest.merged[block] != kNone)
        headerOf[block] = nest.constructs[nest.merged[block]].entry;
    for (Index header = 0; header < blocks.size(); ++header) {
      Index merge = blocks[header].merge;
      Index target = blocks[header].continueTarget;
      if (merge == kNone)
        continue;
      if (headerOf[merge] == kNone)
        headerOf[merge] = header;
      bool isLive = nest.isLive(header);
      if (headerOf[merge] != header)
        report({Rule::SharedMerge, header, merge, headerOf[merge]});
      else if (merge == header && (isLive || target != kNone))
        report({Rule::MergeIsHeader, header, merge});
      else if (merge == target)
        report({Rule::MergeIsContinueTarget, header, merge});
      else if (isLive && (nest.home[merge] != nest.home[header] || isEntryOfHome(merge)))
        report({Rule::MergeElsewhere, header, merge});
      if (!isLive)
        continue;
      isDeclared[merge] = true;
      if (target == kNone || target == merge || target == header)
        continue;
      isDeclared[target] = true;
      if (nest.constructs[nest.home[target]].parent != nest.headed[header])
        report({Rule::ContinueTargetElsewhere, header, target});
    }
  }

  bool isEntryOfHome(Index block) const { return nest.constructs[nest.home[block]].entry == block; }

  void checkTerminator(Index from) {
    const cfg::Block &block = blocks[from];
    std::set<Index> targets(block.successors.begin(), block.successors.end());
    bool isSwitch = block.terminator->opcode() == spv::Op::OpSwitch;
    bool diverges =
        targets.size() > 1 && !isDeclared[*targets.begin()] && !isDeclared[*targets.rbegin()];
    if (!block.isSelectionHeader() && (isSwitch || diverges))
      report({Rule::MissingMerge, from});
    for (Index to : targets)
      checkEdge(from, to);

    // Only the back-edge block may end a continue construct, as it must post-dominate the target.
    Index continuing = continueAround(nest.source(from));
    if (continuing == kNone)
      return;
    Index header = nest.constructs[nest.constructs[continuing].parent].entry;
    if (targets.empty() && block.merge == kNone)
      report({Rule::ContinueEndsEarly, from, kNone, header});
    else if (nest.source(from) == continuing && targets.contains(blocks[header].merge) &&
             !targets.contains(header))
      report({Rule::ContinueEndsEarly, from, blocks[header].merge, header});
  }

  /// The nearest continue construct around a construct, also past the loops between them.
  Index continueAround(Index construct) {
    for (Index next = aroundContinue.size(); next <= construct; ++next) {
      const Construct &each = nest.constructs[next];
      aroundContinue.push_back(each.continuing != kNone || next == 0 ? each.continuing
                                                                     : aroundContinue[each.parent]);
    }
    return aroundContinue[construct];
  }

  void checkEdge(Index from, Index to) {
    Index source = nest.source(from);
    EdgeKind kind = classify(function, nest, from, to);
    if (nest.constructs[source].kind == Kind::Switch && kind != EdgeKind::Plain &&
        to != blocks[from].merge)
      return report({Rule::CaseOutsideSwitch, from, to});
    if (blocks[from].continueTarget == from && to != from && to != blocks[from].merge)
      return report({Rule::LongSingleBlockLoop, from, to});
    if (kind == EdgeKind::Back) {
      if (backEdgeBlock[to] != kNone)
        report({Rule::SecondBackEdge, from, to, backEdgeBlock[to]});
      backEdgeBlock[to] = from;
    } else if (kind == EdgeKind::Fallthrough) {
      checkFallthrough(from, to);
    } else if (kind == EdgeKind::Illegal || (kind == EdgeKind::Plain && rank[to] <= rank[from])) {
      report({ruleOfStrayEdge(from, to), from, to});
    }
  }

  Rule ruleOfStrayEdge(Index from, Index to) const {
    Index source = nest.source(from);
    bool returnsToHeader =
        nest.headed[to] != kNone && nest.nesting.contains(nest.headed[to], source);
    if (returnsToHeader || (nest.home[to] == source && rank[to] <= rank[from]))
      return blocks[to].isLoopHeader() ? Rule::StrayBackEdge : Rule::BackEdgeToNonHeader;
    if (nest.home[to] == source)
      return Rule::StrayEdgeToMerge;
    return nest.nesting.contains(source, nest.home[to]) ? Rule::IllegalEntry : Rule::IllegalExit;
  }

  void checkFallthrough(Index from, Index to) {
    Index start = nest.constructs[nest.source(from)].entry;
    if (auto first = fallsTo.emplace(start, std::pair(from, to)).first; first->second.second != to)
      report({Rule::SecondFallthroughFrom, from, to, first->second.second});
    else if (auto other = fallsFrom.emplace(to, start).first; other->second != start)
      report({Rule::SecondFallthroughTo, from, to, other->second});
  }

  void checkCaseOrder(Index header) {
    Index fallback = blocks[header].successors.front();
    auto cases = std::span(blocks[header].successors).subspan(1);
    bool defaultHasPlace = std::ranges::count(cases, fallback) > 0;
    for (size_t i = 0; i < cases.size(); ++i) {
      Index next = i + 1 < cases.size() ? cases[i + 1] : kNone;
      auto edge = fallsTo.find(cases[i]);
      if (next == cases[i] || edge == fallsTo.end() ||
          nest.constructs[nest.home[cases[i]]].parent != nest.headed[header])
        continue;
      if (edge->second.second == fallback && !defaultHasPlace)
        edge = fallsTo.find(fallback);
      if (edge != fallsTo.end() && edge->second.second != next)
        report({Rule::FallthroughOrder, edge->second.first, edge->second.second, cases[i]});
    }
  }

  const cfg::Function &function;
  const std::vector<cfg::Block> &blocks;
  const Nest &nest;
  /// A live block's place in reverse post-order. An edge that does not raise it is a back edge.
  std::vector<Index> rank;
  /// Whether a block is a merge block or a continue target.
  std::vector<bool> isDeclared;
  std::vector<Index> backEdgeBlock;
  std::vector<Index> aroundContinue;
  /// From a case's first block to its edge into another case, and from that edge's target back.
  std::map<Index, std::pair<Index, Index>> fallsTo;
  std::map<Index, Index> fallsFrom;
  std::multimap<Index, Violation> found;
};

} // namespace

std::vector<Violation> findViolations(const cfg::Function &function, const Nest &nest,
                                      bool isShader) {
  return Checker(function, nest).run(isShader);
}

} // namespace spvrt::explain
