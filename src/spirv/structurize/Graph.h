#pragma once

#include "spirv/cfg/Function.h"

#include <deque>

namespace spvrt::structurize {

using cfg::Index;
using cfg::kNone;

/// The merge block and the continue target of a header.
struct Merge {
  Index block = kNone;
  Index continueTarget = kNone;

  bool operator==(const Merge &) const = default;
};

/// Two edges with the same ends carry the same values, as a phi has one operand for each parent.
struct Edge {
  Index to = kNone;
  /// The place among the successors of the input's terminator. In a dispatch, the selector's value.
  uint32_t choice = 0;
  bool isBackEdge = false;
  /// The edge of the input whose phi operands it carries, perhaps through added blocks.
  Index phiParent = kNone, phiBlock = kNone;
  /// The selectors that it sets, and their values.
  std::vector<std::pair<Index, uint32_t>> selects;
};

struct EdgeRef {
  Index from;
  uint32_t position;
};

/// A block of the input, or one that was added.
struct Node {
  /// The blocks of the input whose instructions, terminator and merge instruction it holds.
  Index body = kNone, terminator = kNone, declarer = kNone;
  /// If it is a dispatch, the selector that it branches on. A conditional branch takes its first
  /// edge if the selector has that edge's value.
  Index selector = kNone;
  bool isSwitch = false;
  /// False for a block of the input that no branch reaches.
  bool isKept = true;
  /// It has no instruction but an OpBranch.
  bool isEmpty = false;
  /// What the input declares, which may be wrong, and what the result does.
  Merge declared, merge;
  std::vector<Edge> edges;
  /// The sources of its forward edges and of its back edges, once for each edge.
  std::vector<Index> parents, latches;
  /// The block through which edges to this one were last sent.
  Index funnel = kNone;
  /// The most blocks on a path from here to an end of the function, back edges aside.
  uint32_t height = 0;
};

/// A control-flow graph that is being restructured. Every edit keeps the sequence of the input's
/// blocks that an invocation executes. The first nodes are the input's blocks, in their order.
class Graph {
public:
  explicit Graph(const cfg::Function &function);

  Node &operator[](Index node) { return nodes[node]; }
  const Node &operator[](Index node) const { return nodes[node]; }
  Edge &operator[](EdgeRef ref) { return nodes[ref.from].edges[ref.position]; }
  Index size() const { return nodes.size(); }
  bool isAdded(Index node) const { return node >= inputBlocks; }

  /// Returns a block with no instructions and no edges: `unreachable` if that is a block of the
  /// input that is not kept so far, and else a new one.
  Index add(Index unreachable = kNone);
  void connect(Index from, Edge edge);
  void retarget(EdgeRef ref, Index to, bool isBackEdge = false);
  /// The edges between two blocks.
  std::vector<EdgeRef> edgesBetween(Index from, Index to) const;

  /// Moves the terminator of a block to a new one, which is returned.
  Index splitOffTerminator(Index block);
  /// Sends `edges` to the empty block `through`, from which each goes on to its old target. With
  /// several `targets`, the edges set a selector. The first `tested` targets each get a conditional
  /// branch, and so do the last two; more share a switch.
  void funnel(std::span<const EdgeRef> edges, Index through, std::span<const Index> targets,
              size_t tested = 0);
  /// Sends `edges`, which lead where the empty block `block` does, through that block.
  void sendThrough(std::span<const EdgeRef> edges, Index block);

  /// The edges of branches, and with `structural` those to merge blocks and continue targets.
  cfg::Digraph digraph(bool structural) const;

  /// For each selector, how many values it has.
  std::vector<uint32_t> selectors;

private:
  void disconnect(EdgeRef ref);
  void gather(std::span<const EdgeRef> edges, Index through);
  void addDispatch(Index block, std::span<const Index> targets, size_t tested);

  std::deque<Node> nodes;
  Index inputBlocks;
};

} // namespace spvrt::structurize
