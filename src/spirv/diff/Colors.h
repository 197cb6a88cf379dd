#pragma once

#include "spirv/diff/Program.h"

#include <array>

// Hashes only suggest which nodes to pair. Whether a pair is equal is decided word by word, so a
// collision can cause a false difference but never hide a true one.

namespace spvrt::graph {

using Color = uint64_t;

Color mix(Color seed, uint64_t value);

/// A hash of a node's opcode and literals.
Color shapeOf(const Node &node);

/// One module of a comparison, and how far it has been matched.
struct Side {
  Program program;
  /// For each node, the node of the other side that it is paired with.
  std::vector<NodeId> partner;

  bool isOpen(NodeId id) const { return partner[id] == kNoNode && program[id].kept; }
};

/// For each unpaired node of both sides, a hash of its surroundings: what it uses and what uses it,
/// and so on outwards. Nodes that correspond in equal programs have equal colors.
std::array<std::vector<Color>, 2> colorOpenNodes(const Side &left, const Side &right);

} // namespace spvrt::graph
