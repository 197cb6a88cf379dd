#include "spirv/cfg/ConstructTree.h"

#include <algorithm>
#include <numeric>

namespace spvrt::cfg {
namespace {

std::string nameOf(const Function &function, Index block) {
  return "%" + std::to_string(function.blocks[block].label->result);
}

/// A header claims its merge block and continue target before any branch can reach them. Every
/// other block belongs where it is first reached.
Result<> assignBlocks(const binary::Module &module, const Function &function, ConstructTree &tree) {
  tree.enclosing[0] = 0;
  for (Index index : tree.order) {
    const Block &block = function.blocks[index];
    if (block.merge != kNone) {
      Index parent = tree.enclosing[index];
      Index depth = tree.constructs[parent].depth + 1;
      if (depth > kMaxNestingDepth)
        return module.errorAt(*block.mergeInstruction,
                              "control flow is nested deeper than the limit of " +
                                  std::to_string(kMaxNestingDepth),
                              ErrorKind::Unsupported);
      tree.headed[index] = tree.constructs.size();
      tree.constructs.push_back({.parent = parent, .header = index, .depth = depth});

      Index continueTarget = block.continueTarget == index ? kNone : block.continueTarget;
      for (auto [claimed, owner] :
           {std::pair(block.merge, parent), std::pair(continueTarget, tree.headed[index])}) {
        if (claimed == kNone)
          continue;
        if (tree.isLive(claimed))
          return module.errorAt(*block.mergeInstruction,
                                "control flow is not structured: " + nameOf(function, claimed) +
                                    " is also reached or declared outside this construct");
        tree.enclosing[claimed] = owner;
      }
    }
    for (Index successor : block.successors)
      if (!tree.isLive(successor))
        tree.enclosing[successor] = tree.source(index);
  }
  return {};
}

Result<> findExits(const binary::Module &module, const Function &function, ConstructTree &tree) {
  for (Index index : tree.order) {
    for (Index target : function.blocks[index].successors) {
      Index inner = tree.source(index);
      Index outer = tree.destination(inner, target);
      if (!tree.nesting.contains(outer, inner) ||
          (tree.isBackEdge(inner, target) && !function.blocks[target].isLoopHeader()))
        return module.errorAt(*function.blocks[index].terminator,
                              "control flow is not structured: the branch from " +
                                  nameOf(function, index) + " to " + nameOf(function, target) +
                                  " leads into the construct of " +
                                  nameOf(function, tree.constructs[outer].header));
      for (; inner != outer; inner = tree.constructs[inner].parent) {
        Construct &left = tree.constructs[inner];
        // An exit that is known here is known further out as well.
        if (function.blocks[left.header].merge == target ||
            std::ranges::find(left.earlyExits, target) != left.earlyExits.end())
          break;
        if (left.earlyExits.size() == kMaxEarlyExits)
          return module.errorAt(*function.blocks[index].terminator,
                                "the construct of " + nameOf(function, left.header) +
                                    " has more early exits than the limit of " +
                                    std::to_string(kMaxEarlyExits),
                                ErrorKind::Unsupported);
        left.earlyExits.push_back(target);
      }
    }
  }
  return {};
}

} // namespace

Result<ConstructTree> ConstructTree::build(const binary::Module &module, const Function &function) {
  ConstructTree tree;
  tree.constructs.emplace_back();
  tree.order = function.blocks.size() == 1 ? std::vector<Index>{0}
                                           : function.structuralGraph().reversePostOrder();
  tree.enclosing.assign(function.blocks.size(), kNone);
  tree.headed.assign(function.blocks.size(), kNone);
  if (!function.blocks.empty())
    SPVRT_TRY(assignBlocks(module, function, tree));

  std::vector<Index> parents(tree.constructs.size()), all(parents.size());
  std::ranges::transform(tree.constructs, parents.begin(), &Construct::parent);
  std::iota(all.begin(), all.end(), 0);
  tree.nesting = Ancestry(parents, all);
  SPVRT_TRY(findExits(module, function, tree));
  return tree;
}

} // namespace spvrt::cfg
