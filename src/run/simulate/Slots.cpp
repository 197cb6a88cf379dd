// Register allocation, which keeps the words of a workgroup within the processor's cache.

#include "run/simulate/Kernel.h"

namespace spvrt::simulate {

using scalar::kNone;
using scalar::Op;

void assignSlots(Kernel &kernel) {
  const scalar::Program &program = kernel.program;
  // A value that only its own block uses is freed at the place in the schedule of its last use.
  std::vector<uint32_t> home(program.operations.size(), kNone), lastUse(home.size());
  // An Address is worked out where it is used, and a Require that fails looks at what was compared.
  std::function<void(Value, uint32_t, uint32_t, bool)> useWithin =
      [&](Value value, uint32_t block, uint32_t place, bool isRequired) {
        home[value] = home[value] == block ? block : kNone;
        lastUse[value] = place;
        if (const scalar::Operation &own = program.operations[value];
            isRequired || own.op == Op::Address || own.op == Op::Length)
          for (Value inner : program.operandsOf(own))
            useWithin(inner, block, place, false);
      };
  auto use = [&](Value value, uint32_t block, uint32_t place) {
    useWithin(value, block, place, false);
  };
  for (uint32_t index = 0; index < program.blocks.size(); ++index) {
    const scalar::Block &block = program.blocks[index];
    for (uint32_t place = block.first; place < block.last; ++place) {
      Value value = program.schedule[place];
      const scalar::Operation &operation = program.operations[value];
      home[value] = operation.op == Op::Part ? kNone : index; // Its Call has set it already.
      lastUse[value] = place;
      for (Value operand : program.operandsOf(operation))
        useWithin(operand, index, place, operation.op == Op::Require);
    }
    if (block.condition != kNone)
      use(block.condition, index, block.last);
    for (const scalar::Edge &edge : block.edges)
      for (auto [cell, value] : edge.moves)
        use(value, index, block.last);
    for (const Kernel::Probe &probe : kernel.probes[index])
      for (Value value : probe.values)
        use(value, index, block.last);
  }

  kernel.slots.assign(home.size(), kNone);
  std::array<std::vector<uint32_t>, 2> unused;
  auto isWide = [&](Value value) { return program.operations[value].width == 64; };
  auto takeNew = [&](Value value) {
    return std::exchange(kernel.slotCount, kernel.slotCount + 1 + isWide(value));
  };
  auto take = [&](Value value) {
    std::vector<uint32_t> &own = unused[isWide(value)];
    if (own.empty())
      own.push_back(takeNew(value));
    kernel.slots[value] = own.back();
    own.pop_back();
  };
  for (const scalar::Block &block : program.blocks) {
    std::vector<std::vector<Value>> ending(block.last - block.first + 1);
    for (uint32_t place = block.first; place <= block.last; ++place) {
      if (Value value = place < block.last ? program.schedule[place] : kNone; value != kNone) {
        if (home[value] != kNone) {
          take(value);
          ending[lastUse[value] - block.first].push_back(value);
        }
        for (Value step : kernel.guards[value].operations) {
          take(step);
          ending[place - block.first].push_back(step);
        }
      }
      for (Value value : ending[place - block.first])
        unused[isWide(value)].push_back(kernel.slots[value]);
    }
  }
  for (Value value = 0; value < home.size(); ++value)
    if (kernel.slots[value] == kNone)
      kernel.slots[value] = takeNew(value);
}

} // namespace spvrt::simulate
