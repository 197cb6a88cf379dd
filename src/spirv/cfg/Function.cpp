#include "spirv/cfg/Function.h"

#include <algorithm>
#include <functional>

namespace spvrt::cfg {
namespace {

using binary::Instruction;
using binary::Module;
using enum spv::Op;

/// Splits the instructions after `begin` into parameters and blocks.
Result<> readBlocks(const Module &module, const Instruction &begin, Function &function) {
  Block *open = nullptr;
  std::vector<const Instruction *> early;
  std::span<const Instruction> rest(&begin, &module.instructions().back() + 1);
  size_t labels = 0;
  for (const Instruction &instruction : rest.subspan(1)) {
    if (instruction.opcode() == OpFunctionEnd || instruction.opcode() == OpFunction)
      break;
    labels += instruction.opcode() == OpLabel;
  }
  function.blocks.reserve(labels);

  for (const Instruction &instruction : rest) {
    spv::Op opcode = instruction.opcode();
    if (&instruction == &begin || opcode == OpLine || opcode == OpNoLine)
      continue;
    if (open && instruction.spec->role == binary::Role::Terminator) {
      open->terminator = &instruction;
      open->body = {open->label + 1, &instruction};
      open = nullptr;
    } else if (open) {
      if (opcode == OpLabel || opcode == OpFunction || opcode == OpFunctionParameter ||
          opcode == OpFunctionEnd)
        return module.errorAt(instruction, "the block before it has no terminator");
      if (open->mergeInstruction)
        return module.errorAt(*open->mergeInstruction, "a branch must follow it");
      if (opcode == OpSelectionMerge || opcode == OpLoopMerge)
        open->mergeInstruction = &instruction;
    } else if (opcode == OpLabel) {
      open = &function.blocks.emplace_back(
          Block{.label = &instruction, .outside = std::exchange(early, {})});
    } else if (opcode == OpFunctionParameter && function.blocks.empty()) {
      function.parameters.push_back(&instruction);
    } else if (opcode == OpExtInst) {
      (function.blocks.empty() ? early : function.blocks.back().outside).push_back(&instruction);
    } else if (opcode == OpFunctionEnd && early.empty()) {
      function.instructions = {&begin, &instruction + 1};
      return {};
    } else {
      return module.errorAt(early.empty() ? instruction : *early.front(),
                            "it is in a function but in no block");
    }
  }
  return module.errorAt(begin, "the binary ends before OpFunctionEnd");
}

/// `labels` has for each instruction of the function the block that it starts, or kNone. It is
/// empty if there is only the entry block.
Result<> readEdges(const Module &module, const Function &function, std::span<const Index> labels,
                   bool isStrict, Block &block) {
  auto target = [&](const Instruction &user, size_t operand, Index &index) -> Result<> {
    const Instruction &label = *module.definition(user.operand(operand));
    size_t place = &label - function.instructions.data();
    index = &label == function.blocks[0].label ? 0 : place < labels.size() ? labels[place] : kNone;
    if (index == kNone || (index == 0 && isStrict))
      return module.errorAt(user, "%" + std::to_string(label.result) +
                                      (index == 0 ? " is the entry block, which cannot be a target"
                                                  : " is not a block of this function"));
    return {};
  };

  const Instruction &branch = *block.terminator;
  spv::Op opcode = branch.opcode();
  if (opcode == OpBranch || opcode == OpBranchConditional || opcode == OpSwitch) {
    block.successors.reserve(branch.operands.size() / 2 + 1);
    for (size_t i = opcode == OpBranch ? 0 : 1; i < branch.operands.size(); ++i)
      if (branch.operands[i].isId())
        SPVRT_TRY(target(branch, i, block.successors.emplace_back()));
  }

  if (const Instruction *merge = block.mergeInstruction) {
    bool isLoop = merge->opcode() == OpLoopMerge;
    if (isStrict && opcode != OpBranchConditional && opcode != (isLoop ? OpBranch : OpSwitch))
      return module.errorAt(*merge, "Op" + std::string(branch.spec->name) + " cannot follow it");
    SPVRT_TRY(target(*merge, 0, block.merge));
    if (isLoop)
      SPVRT_TRY(target(*merge, 1, block.continueTarget));
  }
  return {};
}

Digraph graphOf(const Function &function, bool structural) {
  EdgeList edges;
  edges.reserve(2 * (std::max<size_t>(function.blocks.size(), 1) - 1));
  for (Index i = 0; i < function.blocks.size(); ++i) {
    const Block &block = function.blocks[i];
    for (Index successor : block.successors)
      edges.emplace_back(i, successor);
    // Last, so that reverse post-order has a construct's blocks together and its merge after them.
    for (Index declared : {block.continueTarget, block.merge})
      if (structural && declared != kNone)
        edges.emplace_back(i, declared);
  }
  return {function.blocks.size(), edges};
}

} // namespace

Result<Function> Function::read(const Module &module, const Instruction &begin, Leniency leniency) {
  Function function;
  SPVRT_TRY(readBlocks(module, begin, function));
  std::vector<Index> labels(function.blocks.size() > 1 ? function.instructions.size() : 0, kNone);
  for (Index i = 1; i < function.blocks.size(); ++i)
    labels[function.blocks[i].label - function.instructions.data()] = i;
  for (Block &block : function.blocks)
    SPVRT_TRY(readEdges(module, function, labels, leniency == Leniency::Strict, block));
  return function;
}

Index Function::blockOf(const Instruction &instruction) const {
  auto found = std::ranges::lower_bound(blocks, &instruction, std::less{}, &Block::terminator);
  return found != blocks.end() && found->label <= &instruction ? found - blocks.begin() : kNone;
}

Digraph Function::branchGraph() const { return graphOf(*this, false); }

Digraph Function::structuralGraph() const { return graphOf(*this, true); }

} // namespace spvrt::cfg
