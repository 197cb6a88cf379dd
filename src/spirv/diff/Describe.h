#pragma once

#include "spirv/diff/Program.h"

#include <string>
#include <unordered_map>

namespace spvrt::graph {

/// Puts the nodes of a program into words, from its disassembly.
class Describer {
public:
  explicit Describer(const Program &program);

  /// The instruction, on one line of bounded length. Empty for `kNoNode`.
  std::string instruction(NodeId id) const;
  /// Such as ` (at a.frag:3:1)`.
  std::string line(NodeId id) const;
  /// The function and block that hold the node.
  std::string place(NodeId id) const;

private:
  std::string name(NodeId id) const;

  const Program &program;
  std::unordered_map<uint32_t, std::string> textAtOffset;
};

} // namespace spvrt::graph
