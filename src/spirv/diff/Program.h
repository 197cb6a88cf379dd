#pragma once

#include "spvrt/Core.h"

#include <spirv/unified1/spirv.hpp11>

#include <limits>
#include <vector>

// Modules are read with SPIRV-Tools' parser, and nothing here is shared with the translator, so
// that one mistake cannot hide itself in both.

namespace spvrt::graph {

/// An index into `Program::nodes`.
using NodeId = uint32_t;
constexpr NodeId kNoNode = std::numeric_limits<NodeId>::max();

/// The OpLine in force.
struct Line {
  NodeId file = kNoNode;
  uint32_t line = 0;
  uint32_t column = 0;
};

/// An instruction without its ids.
struct Node {
  spv::Op opcode = spv::Op::OpNop;
  /// The operand words, with zero in place of each id.
  Words literals;
  /// The instructions that the id operands name, the result type first.
  std::vector<NodeId> operands;
  Line line;
  bool hasResult = false;
  /// Whether it counts as part of the program. Set by `normalize`.
  bool kept = false;

  /// The function of a parameter, a label or OpFunctionEnd; the label of any other local.
  NodeId parent = kNoNode;
  /// Its index among its parent's children.
  uint32_t position = 0;
  /// A block's instructions. A function's parameters, live labels and end.
  std::vector<NodeId> children;

  /// Where it starts in the binary, in words.
  uint32_t offset = 0;

  bool isLabel() const { return opcode == spv::Op::OpLabel; }
};

/// A module as a graph of instructions. OpLine, OpNoLine, OpTypeForwardPointer and the instructions
/// that only continue the one before them have no node.
struct Program {
  WordSpan words;
  std::vector<Node> nodes;

  uint32_t version() const { return words[1]; }
  Node &operator[](NodeId id) { return nodes[id]; }
  const Node &operator[](NodeId id) const { return nodes[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes.size()); }
};

Result<Program> parseProgram(WordSpan words);

/// Removes what two equal programs may differ in. Afterwards they are equal exactly if the graphs
/// of their kept nodes are isomorphic.
void normalize(Program &program);

/// A type, a constant or a module-level OpUndef: what is of no account unless it is used.
bool isTypeOrConstant(const Node &node);

} // namespace spvrt::graph
