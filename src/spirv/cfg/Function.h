#pragma once

#include "spirv/binary/Module.h"
#include "spirv/cfg/Digraph.h"

namespace spvrt::cfg {

struct Block {
  const binary::Instruction *label = nullptr;
  /// Everything between the label and the terminator.
  std::span<const binary::Instruction> body;
  /// The OpSelectionMerge or OpLoopMerge of a header.
  const binary::Instruction *mergeInstruction = nullptr;
  const binary::Instruction *terminator = nullptr;
  /// Debug instructions that are in no block: those before the entry's label, and those after the
  /// terminator.
  std::vector<const binary::Instruction *> outside;
  /// In the order of the terminator's operands, repeats included.
  std::vector<Index> successors;
  Index merge = kNone;
  Index continueTarget = kNone;

  bool isLoopHeader() const { return continueTarget != kNone; }
  bool isSelectionHeader() const { return merge != kNone && !isLoopHeader(); }
};

/// The blocks and edges of one function, whether or not they obey the rules of structure.
struct Function {
  /// Whether to accept a branch to the entry block, and a merge instruction before a terminator
  /// that cannot have one.
  enum class Leniency : uint8_t { Strict, ForRepair };

  /// `begin` is an OpFunction of `module`.
  static Result<Function> read(const binary::Module &module, const binary::Instruction &begin,
                               Leniency leniency = Leniency::Strict);

  /// From OpFunction to OpFunctionEnd.
  std::span<const binary::Instruction> instructions;
  std::vector<const binary::Instruction *> parameters;
  /// In the order of the binary. Empty for a declaration.
  std::vector<Block> blocks;

  /// The block that holds `instruction`, or kNone.
  Index blockOf(const binary::Instruction &instruction) const;

  /// The edges of branches.
  Digraph branchGraph() const;
  /// The edges of branches, and those from each header to its continue target and merge block.
  Digraph structuralGraph() const;
};

} // namespace spvrt::cfg
