#pragma once

#include "run/changes/Graph.h"

namespace spvrt::changes {

/// Finds the stores that a read of an invocation's own memory can see, and the edges that they take
/// to get there. Within a function that follows the order of instructions and the constant indices.
class Variables {
public:
  explicit Variables(Graph &graph);

  /// The variable or parameter that a pointer leads into, if only this invocation can see it. Else
  /// 0.
  Id findOwn(Id pointer) const;
  /// Adds a node that uses what may be behind such a pointer just before `reader`.
  uint32_t contentsAt(Id pointer, const Instruction &reader, Id block);
  /// The same for every store to its variable, whenever that runs.
  uint32_t allStores(Id pointer) { return storesOutside(findOwn(pointer), 0); }
  /// A pointer for each place in the stage's outputs that is written.
  const std::vector<Id> &outputs() const { return outputPointers; }

private:
  /// A variable and the indices into it. `kAny` stands for one that is not constant.
  using Path = std::vector<uint64_t>;
  static constexpr uint64_t kAny = UINT64_MAX;
  /// A store, or a call that is given the pointer.
  struct Write {
    const Instruction *instruction;
    Id block;
    Path path;
  };

  Path pathOf(Id pointer) const;
  uint32_t addNode();
  /// Links a node to the writes of a block that come before `end`, and beyond it to its
  /// predecessors.
  void lookBack(uint32_t node, const Path &path, Id block, const Instruction *end);
  /// The writes to a variable but for those in a function.
  uint32_t storesOutside(Id variable, Id function);
  void useWrite(uint32_t node, const Write &write);

  Graph &graph;
  const Module &index;
  /// By variable or parameter, in the order of the module.
  std::map<Id, std::vector<Write>> writes;
  /// By block.
  std::map<Id, std::vector<const Instruction *>> calls;
  std::vector<Id> outputPointers;
  std::map<std::pair<Path, Id>, uint32_t> atEndOfBlock;
  std::map<std::pair<Id, Id>, uint32_t> summaries;
  std::vector<std::pair<Path, Id>> pending;
};

} // namespace spvrt::changes
