#pragma once

#include "ir/flatten/FlatFunction.h"

namespace spvrt::flow {

/// Removes the blocks and phis that the region form needs and SPIR-V does not, and orders the rest.
///
/// With `bypass`, edges go around dispatches and made-up blocks. That fails, and leaves `function`
/// unusable, if a pass has made the program depend on their phis.
bool rejoin(FlatFunction &function, bool bypass, ParallelEdges parallelEdges);

} // namespace spvrt::flow
