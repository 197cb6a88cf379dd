#pragma once

#include "spirv/diff/Colors.h"

#include <deque>

namespace spvrt::graph {

struct Mismatch {
  enum class Kind : uint8_t { Instruction, Operand, Line, Unpaired } kind;
  /// `kNoNode` on the side that has nothing.
  NodeId left, right;
  /// For `Operand`, what the two instructions refer to.
  NodeId leftOperand = kNoNode, rightOperand = kNoNode;
  /// The node of the left side through which the walk came here.
  NodeId site = kNoNode;
};

/// Nodes of the left and of the right side that may correspond.
using Group = std::array<std::vector<NodeId>, 2>;

/// Pairs the nodes of two programs one to one, and compares each pair.
///
/// Pairing two nodes pairs their operands, parents and children, so only the starting points are
/// chosen. Every pair is compared exactly, and a node left over is a mismatch. Hence a run without
/// a mismatch has found an isomorphism, whatever was chosen.
class Matcher {
public:
  Matcher(Program leftProgram, Program rightProgram);

  std::vector<Mismatch> run();

  Side left, right;

private:
  struct Pair {
    NodeId left, right, site;
  };

  bool pair(NodeId a, NodeId b, NodeId site);
  void drain();
  void compare(const Pair &next);
  void pairChildren(NodeId a, NodeId b);
  void pairBranchTargets(NodeId a, NodeId b);
  bool sameShape(NodeId a, NodeId b) const;
  bool sameLine(NodeId a, NodeId b) const;
  bool mayPair(NodeId a, NodeId b) const;

  template <typename Key>
  void pairOpenDeclarations(Key key);
  void pairByColor();
  void pairNext(Group &group);
  void reportUnpaired();

  /// Functions and blocks go first, so that instructions are paired by place and not by use.
  std::deque<Pair> containers, instructions;
  /// Left nodes in the order in which they were paired.
  std::vector<NodeId> paired;
  std::vector<Mismatch> mismatches;
};

} // namespace spvrt::graph
