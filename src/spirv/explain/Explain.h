#pragma once

#include "spvrt/Core.h"

#include <map>
#include <string>
#include <vector>

namespace spvrt {

/// A module's control flow, held against the specification's rules and put into words.
struct Explanation {
  /// Each is several lines, the first of the form `place: error: ...`.
  std::vector<std::string> violations;
  /// The constructs of each function, as an indented tree.
  std::string tree;
  /// The graph in Graphviz's language.
  std::string dot;
  size_t blocks = 0;
};

/// Where a module came from.
struct Origin {
  std::string name;
  /// The text that it was assembled from, if any. Its own ids and lines are then used.
  std::string_view assembly;

  struct Op {
    /// 0 if it has none.
    unsigned line;
    /// Of its block, such as `^bb1`, or of the function that it is. May be empty.
    std::string name;
  };
  /// For a module that was exported from MLIR text, the op that each instruction was made for.
  std::vector<Op> ops;

  /// What the graph shows in a block, beside its name.
  struct BlockNote {
    /// These take the place of the line from the module's debug information.
    std::vector<std::string> sourceLines;
    bool neverRan = false;
  };
  /// By the id of the block's label.
  std::map<uint32_t, BlockNote> blockNotes;
};

/// The module need not be valid. An error means that it cannot be split into instructions.
Result<Explanation> explainControlFlow(WordSpan words, const Origin &origin);

/// The first violations, each after a line feed, to follow the message of spirv-val; or nothing.
std::string explainViolations(WordSpan words, const Origin &origin);

/// Lays out a graph with Graphviz's `dot` program, in a format such as `svg`.
Result<std::string> renderGraph(std::string_view dot, const std::string &format, double seconds);

} // namespace spvrt
