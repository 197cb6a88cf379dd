#include "spirv/binary/StatedSubgroups.h"

#include "support/Format.h"

#include <sstream>

namespace spvrt::binary {

std::string SubgroupSizes::describe() const {
  return least == most ? formatted("subgroups of {}", least)
                       : formatted("subgroups of {} to {}", least, most);
}

std::string SubgroupSizes::encode(std::string_view entryPoint) const {
  return formatted("spvx.subgroup_size {} {} {}", least, most, entryPoint);
}

SubgroupSizes statedSubgroupSizes(const Module &module, std::string_view entryPoint) {
  for (const Instruction &instruction : module.instructions()) {
    if (instruction.opcode() == spv::Op::OpFunction)
      break;
    if (instruction.opcode() != spv::Op::OpSourceExtension)
      continue;
    std::string text(instruction.string(0)), mark;
    SubgroupSizes sizes;
    std::istringstream(text) >> mark >> sizes.least >> sizes.most;
    if (sizes.least != 0 && text == sizes.encode(entryPoint))
      return sizes;
  }
  return {};
}

} // namespace spvrt::binary
