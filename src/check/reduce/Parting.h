#pragma once

#include "check/reduce/Counterparts.h"

namespace spvrt::reduce {

/// The instructions at which the prover sees valid versions part, with the changed code that loads
/// their operands. All changed code if the prover cannot tell.
InstructionSets findParting(const Counterparts &counterparts, const Versions &versions,
                            const std::string &entryPoint);

} // namespace spvrt::reduce
