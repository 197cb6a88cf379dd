#include "prove/execute/Execution.h"

#include <algorithm>

namespace spvrt::prove {
namespace {

using scalar::Block;
using scalar::kNone;
using scalar::Op;
using scalar::Operation;
using scalar::Program;

std::span<const scalar::Value> scheduleOf(const Program &program, const Block &block) {
  return std::span(program.schedule).subspan(block.first, block.last - block.first);
}

/// Without the edge that a constant condition rules out.
std::span<const scalar::Edge> edgesOf(const Program &program, const Block &block) {
  if (block.end != Block::End::Branch || program.operations[block.condition].op != Op::Constant)
    return block.edges;
  return std::span(block.edges).subspan(program.operations[block.condition].immediate == 0, 1);
}

void findWays(const Program &program, uint32_t header, Outline::Loop &loop) {
  uint32_t end = program.blocks[header].loopEnd;
  loop.leaves.resize(end - header);
  loop.returns.resize(end - header);
  for (uint32_t index = end; index-- > header;) {
    const Block &block = program.blocks[index];
    bool leaves = block.end == Block::End::Return || block.end == Block::End::Discard;
    bool returns = false;
    for (const scalar::Edge &edge : edgesOf(program, block)) {
      bool isLater = edge.target > index && edge.target < end;
      leaves |= edge.target >= end || (isLater && loop.leaves[edge.target - header]);
      returns |= edge.target == header || (isLater && loop.returns[edge.target - header]);
    }
    loop.leaves[index - header] = leaves;
    loop.returns[index - header] = returns;
    for (uint32_t inner = index; index != header && block.loopEnd != kNone && inner < block.loopEnd;
         ++inner) {
      loop.leaves[inner - header] = leaves;
      loop.returns[inner - header] = returns;
    }
  }
}

void findChanges(const Program &program, uint32_t header, Outline::Loop &loop) {
  for (uint32_t index = header; index < program.blocks[header].loopEnd; ++index) {
    for (const scalar::Edge &edge : program.blocks[index].edges)
      for (auto [cell, value] : edge.moves)
        if (edge.target == header)
          loop.cells.push_back(cell);
    for (scalar::Value value : scheduleOf(program, program.blocks[index])) {
      const Operation &operation = program.operations[value];
      if (operation.op == Op::Set)
        program.forEachCell(operation, [&](uint32_t cell) { loop.cells.push_back(cell); });
      else if (operation.op == Op::Store)
        loop.memories.push_back(operation.index);
      if (operation.op != Op::Call)
        continue;
      const scalar::Call &call = program.calls[operation.index];
      loop.hasEffects |= call.effect == binary::Effect::Ordered;
      if (call.effect == binary::Effect::Writes && !call.memories.empty())
        loop.memories.push_back(call.memories[0]);
    }
  }
  for (std::vector<uint32_t> *list : {&loop.cells, &loop.memories}) {
    std::ranges::sort(*list);
    list->erase(std::unique(list->begin(), list->end()), list->end());
  }
}

} // namespace

Outline::Outline(const Program &program) : deadFrom(program.cells.size()) {
  std::vector<uint32_t> lastSet(program.cells.size(), kNone);
  uint32_t outermostEnd = 0;
  for (uint32_t index = 0; index < program.blocks.size(); ++index) {
    const Block &block = program.blocks[index];
    if (block.loopEnd != kNone) {
      Loop loop;
      findWays(program, index, loop);
      if (loop.returns[0]) {
        findChanges(program, index, loop);
        loops[index] = std::move(loop);
        outermostEnd = std::max(outermostEnd, block.loopEnd);
      }
    }
    auto markRead = [&](uint32_t cell) {
      if (lastSet[cell] != index)
        deadFrom[cell] = std::max(index + 1, outermostEnd);
    };
    for (scalar::Value value : scheduleOf(program, block)) {
      const Operation &operation = program.operations[value];
      if (operation.op == Op::Get)
        program.forEachCell(operation, markRead);
      else if (operation.op == Op::Phi)
        deadFrom[operation.index] = index + 1;
      else if (operation.op == Op::Set && operation.operandCount == 1)
        lastSet[operation.index] = index;
    }
  }
  for (const Program::Output &output : program.outputs)
    deadFrom[output.cell] = kNone;
}

} // namespace spvrt::prove
