#include "spirv/explain/Causes.h"

#include <algorithm>

namespace spvrt::explain {
namespace {

using structurize::Change;
using structurize::Graph;
using Edges = std::set<std::pair<Index, Index>>;

/// The blocks on the paths from a construct's header to its merge block or continue target.
std::set<Index> blocksOnTheWay(const cfg::Function &function, const Nest &nest, Index construct) {
  Index header = nest.constructs[construct].entry;
  std::set<Index> ends;
  for (Index around = construct; around != 0; around = nest.constructs[around].parent)
    if (Index entry = nest.constructs[around].entry; nest.headed[entry] == around)
      ends.insert({entry, function.blocks[entry].merge, function.blocks[entry].continueTarget});

  std::multimap<Index, Index> parents;
  std::set<Index> reached;
  for (std::vector<Index> stack{header}; !stack.empty();) {
    Index block = stack.back();
    stack.pop_back();
    for (Index successor : function.blocks[block].successors) {
      parents.emplace(successor, block);
      if (!ends.contains(successor) && reached.insert(successor).second)
        stack.push_back(successor);
    }
  }
  std::set<Index> found;
  for (std::vector<Index> stack{function.blocks[header].merge,
                                function.blocks[header].continueTarget};
       !stack.empty();) {
    auto [first, last] = parents.equal_range(stack.back());
    stack.pop_back();
    for (; first != last; ++first)
      if (first->second != header && found.insert(first->second).second)
        stack.push_back(first->second);
  }
  return found;
}

bool isAboutEdge(Rule rule) { return rule >= Rule::IllegalExit && rule <= Rule::StrayBackEdge; }

/// Two entries of an irreducible cycle, and an edge to the second from outside.
std::optional<Violation> findSideEntry(const cfg::Function &function, const Nest &nest,
                                       const Change &change) {
  if (std::ranges::max(change.targets) >= function.blocks.size())
    return std::nullopt; // It lies within another irreducible cycle.
  Index first = change.targets[0], second = change.targets[1];
  for (Index from = 0; from < function.blocks.size(); ++from)
    if (nest.isLive(from) && !std::ranges::binary_search(change.blocks, from) &&
        std::ranges::count(function.blocks[from].successors, second) != 0)
      return Violation{function.blocks[first].isLoopHeader() ? Rule::JumpIntoLoop
                                                             : Rule::Irreducible,
                       from, second, first, change.blocks};
  return std::nullopt;
}

} // namespace

Diagnosis::Diagnosis(const cfg::Function &function, bool isShader)
    : nest(function), violations(findViolations(function, nest, isShader)) {
  if (violations.empty() || !isShader)
    return;
  structure = structurize::structurize(function);
  for (size_t index = 0; const Change &change : structure->changes)
    changesAt.emplace(change.at, index++);
  blameIntruders(function);
  blameCycles(function);
  for (Violation &violation : violations)
    refine(function, violation);
  std::ranges::sort(violations, {}, [](const Violation &each) {
    return std::tuple(each.from, each.rule, each.to);
  });
}

/// An edge that seems to leave a construct may lead on to its merge block. Then its target belongs
/// to the construct, and the fault lies with the edges that come there from outside. So it does
/// where they enter the cycle of a declared loop.
void Diagnosis::blameIntruders(const cfg::Function &function) {
  std::set<Index> constructs;
  for (const Violation &violation : violations)
    if (violation.rule == Rule::IllegalExit)
      for (Index around = nest.source(violation.from);
           around != 0 && !nest.nesting.contains(around, nest.home[violation.to]);
           around = nest.constructs[around].parent)
        if (nest.headed[nest.constructs[around].entry] == around)
          constructs.insert(around);
  Edges intruding;
  for (Index construct : constructs) {
    std::set<Index> own = blocksOnTheWay(function, nest, construct);
    for (Index from = 0; from < function.blocks.size(); ++from)
      if (nest.isLive(from) && !own.contains(from) &&
          !nest.nesting.contains(construct, nest.source(from)))
        for (Index to : function.blocks[from].successors)
          if (own.contains(to))
            intruding.emplace(from, to);
  }
  for (const Change &change : structure->changes)
    if (change.kind == Change::Kind::HeaderAdded && change.at < function.blocks.size() &&
        function.blocks[change.at].isLoopHeader())
      for (Index from = 0; from < function.blocks.size(); ++from)
        for (Index to : function.blocks[from].successors)
          if (to != change.at && std::ranges::binary_search(change.blocks, to) &&
              !std::ranges::binary_search(change.blocks, from))
            intruding.emplace(from, to);
  if (intruding.empty())
    return;
  Nest other(function, intruding);
  if (std::ranges::count(other.home, kNone) != std::ranges::count(nest.home, kNone))
    return;
  if (std::vector<Violation> found = findViolations(function, other, true); !found.empty()) {
    nest = std::move(other);
    violations = std::move(found);
  }
}

/// What else is wrong within a cycle cannot be told until that is a loop.
void Diagnosis::blameCycles(const cfg::Function &function) {
  const Graph &graph = structure->graph;
  std::vector<Violation> causes;
  std::set<Index> inUndeclaredLoop, inIrreducibleCycle;
  for (const Change &change : structure->changes) {
    if (change.kind == Change::Kind::HeaderAdded) {
      std::optional<Violation> entry = findSideEntry(function, nest, change);
      if (entry && !inIrreducibleCycle.contains(entry->to)) {
        causes.push_back(*entry);
        inIrreducibleCycle.insert(change.blocks.begin(), change.blocks.end());
      }
    } else if (change.kind == Change::Kind::MergeDeclared && !graph.isAdded(change.at) &&
               graph[change.at].merge.continueTarget != kNone &&
               !function.blocks[change.at].isLoopHeader() &&
               !inIrreducibleCycle.contains(change.at)) {
      causes.push_back({graph[change.at].declared.block == kNone ? Rule::MissingLoopMerge
                                                                 : Rule::SelectionMergeOnLoop,
                        change.at});
      inUndeclaredLoop.insert(change.blocks.begin(), change.blocks.end());
    }
  }
  std::erase_if(violations, [&](const Violation &each) {
    if (each.rule != Rule::MissingMerge && !isAboutEdge(each.rule))
      return false;
    if (inIrreducibleCycle.contains(each.from) || inIrreducibleCycle.contains(each.to))
      return true;
    structurize::Merge merge = graph[each.from].merge;
    return inUndeclaredLoop.contains(each.from) &&
           (each.rule != Rule::MissingMerge || merge.block == kNone ||
            merge.continueTarget != kNone);
  });
  // A branch may need no merge instruction once the construct around it has one.
  auto needsNoMerge = [&](const Violation &each) {
    return each.rule == Rule::MissingMerge && graph[each.from].isKept &&
           graph[each.from].terminator == each.from && graph[each.from].merge.block == kNone;
  };
  violations.insert(violations.end(), causes.begin(), causes.end());
  if (!std::ranges::all_of(violations, needsNoMerge))
    std::erase_if(violations, needsNoMerge);
}

void Diagnosis::refine(const cfg::Function &function, Violation &violation) const {
  auto &[rule, from, to, other, blocks] = violation;
  if (rule == Rule::StrayBackEdge) {
    for (Index block = 0; block < function.blocks.size(); ++block)
      if (nest.isLive(block) && std::ranges::count(function.blocks[block].successors, to) != 0 &&
          classify(function, nest, block, to) == EdgeKind::Back) {
        rule = Rule::SecondBackEdge;
        other = block;
      }
  } else if (rule == Rule::IllegalExit) {
    for (Index loop = nest.constructs[nest.source(from)].loop; loop != kNone;
         loop = nest.constructs[nest.constructs[loop].parent].loop) {
      const cfg::Block &header = function.blocks[nest.constructs[loop].entry];
      if (header.continueTarget == to && !blocks.empty()) {
        rule = Rule::ContinueOfOuterLoop;
        other = nest.constructs[loop].entry;
      }
      if (nest.nesting.contains(loop, nest.home[to]))
        break;
      blocks.push_back(nest.constructs[loop].entry);
    }
    if (rule == Rule::IllegalExit && blocks.size() > 1)
      rule = Rule::BreakFromOuterLoop;
  }
}

std::vector<const Change *> Diagnosis::fixesOf(const Violation &violation) const {
  std::vector<Index> places{violation.from};
  Rule rule = violation.rule;
  if (rule == Rule::Irreducible || rule == Rule::JumpIntoLoop || rule == Rule::ContinueEndsEarly)
    places = {violation.other};
  else if (rule == Rule::SecondBackEdge || rule == Rule::StrayBackEdge)
    places = {violation.to};
  else if (rule >= Rule::IllegalExit && rule != Rule::TooDeep && nest.isLive(violation.from))
    for (Index around = nest.source(violation.from); around != 0;
         around = nest.constructs[around].parent)
      places.push_back(nest.constructs[around].entry);

  std::vector<const Change *> fixes;
  for (auto place = places.begin(); place != places.end() && fixes.empty(); ++place)
    for (auto [each, end] = changesAt.equal_range(*place); each != end; ++each)
      if (const Change &change = structure->changes[each->second];
          rule != Rule::BlockOrder && change.kind != Change::Kind::UnreachableRemoved &&
          (change.kind == Change::Kind::HeaderAdded) ==
              (rule == Rule::Irreducible || rule == Rule::JumpIntoLoop))
        fixes.push_back(&change);
  return fixes;
}

} // namespace spvrt::explain
