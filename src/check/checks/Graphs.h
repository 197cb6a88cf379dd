#pragma once

#include "check/checks/Lines.h"

namespace spvrt {

/// Pictures of the control flow of the original and, if it is another program, of the second
/// version. Blocks show their source lines, and those that never ran are marked. A graph that
/// cannot be drawn comes as text, and a module without branches has none.
std::vector<report::Stage> drawControlFlow(const Forms &shader, const FoundLines &found,
                                           const Walk &walk);

} // namespace spvrt
