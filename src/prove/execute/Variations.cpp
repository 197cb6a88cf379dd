#include "prove/execute/Variations.h"

namespace spvrt::prove {

std::vector<model::Specializations> varyConstants(const model::Module &module) {
  std::vector<model::Specializations> sets(4, module.specializations());
  uint64_t order = 0;
  for (const model::Instruction &instruction : module.globals()) {
    std::optional<uint32_t> id = module.decoration(instruction.result, spv::Decoration::SpecId);
    if (!id || module.value(instruction.result).size() != 1 || sets[0].contains(*id))
      continue;
    model::Scalar type = module.scalar(instruction.type);
    uint64_t usual = module.value(instruction.result)[0];
    // All change in the first two sets, and every other one in the last two.
    std::array<uint64_t, 2> others{usual + 1 + order % 3, 2 * usual + 3};
    if (module[instruction.type].opcode() == spv::Op::OpTypeBool)
      others = {!usual, !usual};
    else if (type.isFloat())
      others = {type.fromNumber(type.toNumber(usual) * 0.75 + 0.375),
                type.fromNumber(-1.5 - order)};
    for (size_t set = 0; set < sets.size(); ++set)
      sets[set][*id] = (set >= 2 && order % 2 != set % 2 ? usual : others[set % 2]) & type.mask();
    ++order;
  }
  sets.resize(order == 0 ? 0 : order == 1 ? 2 : sets.size());
  return sets;
}

} // namespace spvrt::prove
