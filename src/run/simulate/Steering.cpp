// Whether a device is sure to take the paths and to use the addresses that the simulator has.

#include "run/simulate/Machine.h"

#include <algorithm>

namespace spvrt::simulate {

using scalar::Op;

bool isSteeredByApproximation(const scalar::Program &program) {
  // The nodes are the values, the cells, and one for all memory that is written.
  size_t firstCell = program.operations.size(), memory = firstCell + program.cells.size();
  std::vector<std::vector<uint32_t>> users(memory + 1);
  std::vector<uint32_t> pending, steering;
  for (Value value = 0; value < firstCell; ++value) {
    const scalar::Operation &operation = program.operations[value];
    std::span<const Value> operands = program.operandsOf(operation);
    for (Value operand : operands)
      users[operand].push_back(value);
    if (operation.escape != scalar::kNone)
      users[value].push_back(firstCell + operation.escape);
    if (operation.op == Op::Get || operation.op == Op::Phi)
      program.forEachCell(operation,
                          [&](uint32_t cell) { users[firstCell + cell].push_back(value); });
    else if (operation.op == Op::Set)
      program.forEachCell(operation,
                          [&](uint32_t cell) { users[value].push_back(firstCell + cell); });
    else if (operation.op == Op::Store ||
             (operation.op == Op::Call && !program.calls[operation.index].memories.empty()))
      users[value].push_back(memory);
    else if (operation.op == Op::Load && program.memories[operation.index].isWritten)
      users[memory].push_back(value);
    else if (operation.op == Op::Address || operation.op == Op::Require)
      steering.push_back(value);

    if (operation.op == Op::Dot || operation.op == Op::Relax || operation.op == Op::Part ||
        (operation.op == Op::Arithmetic && scalar::isOfFloats(operation.arithmetic)) ||
        (operation.op == Op::Input && isOfSubgroups(builtInOf(operation))))
      pending.push_back(value);
  }
  for (const scalar::Block &block : program.blocks) {
    if (block.condition != scalar::kNone)
      steering.push_back(block.condition);
    for (const scalar::Edge &edge : block.edges)
      for (auto [cell, value] : edge.moves)
        users[value].push_back(firstCell + cell);
  }
  std::vector<bool> isApproximate(users.size());
  while (!pending.empty()) {
    uint32_t node = pending.back();
    pending.pop_back();
    if (!isApproximate[node])
      std::ranges::copy(users[node], std::back_inserter(pending));
    isApproximate[node] = true;
  }
  return std::ranges::any_of(steering, [&](uint32_t node) { return isApproximate[node]; });
}

} // namespace spvrt::simulate
