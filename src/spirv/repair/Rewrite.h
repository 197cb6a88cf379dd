#pragma once

#include "spirv/edit/Editor.h"
#include "spirv/structurize/Graph.h"

namespace spvrt::repair {

/// Gives a function of `module`, which `editor` was made from, the control flow of `graph`. Fails
/// if the function is not in SSA form.
Result<> rewrite(edit::Editor &editor, const binary::Module &module, const cfg::Function &function,
                 const structurize::Graph &graph);

} // namespace spvrt::repair
