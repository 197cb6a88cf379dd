// The changes of a repair, in words.

#include "spirv/explain/Wording.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::explain {
namespace {

using structurize::Change;

struct Describer {
  const Names &names;
  const cfg::Function &function;
  const structurize::Graph &graph;

  std::string block(Index index) const { return names.block(function, index); }

  /// Added blocks are called like the blocks of the input that they lead to.
  std::string destinations(std::vector<Index> stack) const {
    std::set<Index> seen, found;
    while (!stack.empty()) {
      Index index = stack.back();
      stack.pop_back();
      if (!graph.isAdded(index) || graph[index].body != kNone)
        found.insert(graph.isAdded(index) ? graph[index].body : index);
      else if (seen.insert(index).second)
        for (const structurize::Edge &edge : graph[index].edges)
          stack.push_back(edge.to);
    }
    return names.blocks(function, std::vector(found.begin(), found.end()));
  }

  /// The block of the input that an added one was split from, or else the block itself.
  Index source(Index index) const {
    return graph.isAdded(index) && graph[index].terminator != kNone ? graph[index].terminator
                                                                    : index;
  }

  std::string declaration(const Change &change) const {
    const structurize::Node &node = graph[change.at];
    auto [merge, continueTarget] = node.merge;
    std::string header = block(source(change.at));
    if (graph.isAdded(change.at) && node.terminator != kNone)
      header = "the branch of " + header;
    bool isLoop = continueTarget != kNone;
    if (!graph.isAdded(merge) && (!isLoop || !graph.isAdded(continueTarget)))
      return formatted("declare {} {}{} in {}", isLoop ? "OpLoopMerge" : "OpSelectionMerge",
                       block(merge), isLoop ? " " + block(continueTarget) : "", header);

    std::string text = formatted("give {} ", header);
    if (!graph.isAdded(merge))
      text += "the merge block " + block(merge);
    else if (change.targets.empty())
      text += "a new merge block, which is unreachable";
    else if (change.targets.size() == 1)
      text += formatted("a merge block of its own that {} {}",
                        graph.isAdded(change.targets[0]) ? "leads on towards" : "branches to",
                        destinations(change.targets));
    else
      text += formatted(
          "a new merge block, which the edges to {} enter with a flag that says where to go on",
          destinations(change.targets));
    if (!isLoop || continueTarget == node.declared.continueTarget)
      return text;
    return text + (graph.isAdded(continueTarget)
                       ? ", and a new continue target"
                       : ", and the continue target " + block(continueTarget));
  }

  std::string backEdges(const Change &change) const {
    std::vector<Index> sources;
    std::ranges::transform(change.targets, std::back_inserter(sources),
                           [&](Index index) { return source(index); });
    return formatted("send the back edge{} from {} to {}", sources.size() > 1 ? "s" : "",
                     names.blocks(function, sources),
                     graph.isAdded(change.block) ? "a new continue target"
                                                 : "the continue target " + block(change.block));
  }

  std::string describe(const Change &change) const {
    std::string at = block(source(change.at));
    switch (change.kind) {
    case Change::Kind::EntrySplit:
      return formatted(
          "move all but the variables out of {}, as no branch may lead to the entry block", at);
    case Change::Kind::HeaderAdded:
      return formatted("give the cycle a new loop header, which the edges to {} enter with a flag "
                       "that says where to go on",
                       destinations(change.targets));
    case Change::Kind::MergeDeclared:
      return declaration(change);
    case Change::Kind::MergeDropped:
      return "remove the merge instruction of " + at;
    case Change::Kind::BackEdgesJoined:
      return backEdges(change);
    case Change::Kind::HeaderSplit:
      return formatted("move the branch of the loop header {} to a new block", at);
    case Change::Kind::CaseAdded:
      return formatted("give the switch {} a new case that branches to {}", at,
                       destinations(change.targets));
    case Change::Kind::CasesSorted:
      return formatted("list the cases of the switch {} in the order in which they fall through",
                       at);
    case Change::Kind::UnreachableRemoved:
      break;
    }
    return formatted("remove the code of {}, which no branch reaches",
                     names.blocks(function, change.blocks));
  }
};

} // namespace

std::string describe(const Names &names, const cfg::Function &function,
                     const structurize::Graph &graph, const Change &change) {
  return Describer{names, function, graph}.describe(change);
}

} // namespace spvrt::explain
