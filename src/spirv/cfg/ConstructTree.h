#pragma once

#include "spirv/cfg/Function.h"

namespace spvrt::cfg {

/// The specification's universal limit on the nesting of control flow.
constexpr size_t kMaxNestingDepth = 1023;
/// How many blocks a construct may be left for. The rules for shaders allow no more than three.
constexpr size_t kMaxEarlyExits = 1023;

/// A selection, a switch, a loop with its continue construct, or the whole function.
struct Construct {
  /// kNone for the function, as is `header`.
  Index parent = kNone;
  Index header = kNone;
  Index depth = 0;
  /// The blocks other than its merge block that an edge from inside it leads out to.
  std::vector<Index> earlyExits;
};

/// How the constructs of a function nest. Construct 0 is the function; parents precede children.
struct ConstructTree {
  /// Fails where an edge enters a construct other than through its header. Any edge that leaves
  /// constructs is accepted, also one that the rules for shaders forbid.
  static Result<ConstructTree> build(const binary::Module &module, const Function &function);

  std::vector<Construct> constructs;
  Ancestry nesting;
  /// The live blocks: those that a path of branches and merge declarations reaches. A header comes
  /// before its construct, and every block after its dominators.
  std::vector<Index> order;
  /// For each block, the innermost construct around it, not counting one that it heads.
  /// kNone for a dead block.
  std::vector<Index> enclosing;
  /// For each block, the construct that it heads, or kNone.
  std::vector<Index> headed;

  bool isLive(Index block) const { return enclosing[block] != kNone; }
  /// The innermost construct around a block's terminator.
  Index source(Index block) const {
    return headed[block] != kNone ? headed[block] : enclosing[block];
  }
  /// Whether an edge from inside `construct` to `block` returns to a header around it.
  bool isBackEdge(Index construct, Index block) const {
    return headed[block] != kNone && nesting.contains(headed[block], construct);
  }
  /// The construct in which an edge from inside `construct` to `block` ends.
  Index destination(Index construct, Index block) const {
    return isBackEdge(construct, block) ? headed[block] : enclosing[block];
  }
};

} // namespace spvrt::cfg
