#pragma once

#include "spirv/cfg/Function.h"

#include <set>

namespace spvrt::explain {

using cfg::Index;
using cfg::kNone;

struct Construct {
  enum class Kind : uint8_t { Function, Selection, Switch, Case, Loop, Continue };
  Kind kind = Kind::Function;
  Index parent = kNone;
  /// The header, the case's target or the continue target.
  Index entry = 0;
  /// The innermost loop around it, or itself.
  Index loop = kNone;
  /// The innermost switch around it, or itself, unless a loop is nearer.
  Index breakable = kNone;
  /// The loop's continue construct, if it is or lies in that.
  Index continuing = kNone;
};

/// The constructs that a function's merge instructions declare, and the blocks that each was most
/// likely meant to hold.
///
/// The specification defines constructs by dominance, which one stray edge upsets far and wide.
/// Here a block belongs to the outermost construct that reaches it without passing a header. For a
/// valid function that is the same, and in an invalid one the faults stay at single edges.
struct Nest {
  /// The edges of `intruding` claim no block.
  explicit Nest(const cfg::Function &function,
                const std::set<std::pair<Index, Index>> &intruding = {});

  /// Construct 0 is the function, and parents come before their children. A continue construct is a
  /// child of its loop. A loop whose header is its own continue target has none.
  std::vector<Construct> constructs;
  cfg::Ancestry nesting;
  /// For each block, the construct that it lies in, not counting one that it heads; kNone if dead.
  std::vector<Index> home;
  /// For each block, the selection, switch or loop that it heads, or kNone.
  std::vector<Index> headed;
  /// For each block, the first construct that declares it its merge block, or kNone.
  std::vector<Index> merged;

  bool isLive(Index block) const { return home[block] != kNone; }
  /// The innermost construct around a block's terminator.
  Index source(Index block) const { return headed[block] != kNone ? headed[block] : home[block]; }
};

enum class EdgeKind : uint8_t { Plain, Merge, Break, Continue, Back, Fallthrough, Illegal };

/// The edges that may leave a construct, other than from one case to another, with their targets.
std::vector<std::pair<EdgeKind, Index>> legalExits(const cfg::Function &function, const Nest &nest,
                                                   Index construct);

/// What an edge from a live block does, as far as the constructs at its two ends show.
EdgeKind classify(const cfg::Function &function, const Nest &nest, Index from, Index to);

} // namespace spvrt::explain
