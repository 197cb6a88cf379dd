#pragma once

#include "spirv/edit/Editor.h"

namespace spvrt::reduce {

/// What edits have left to be done throughout the code.
struct Rewrites {
  /// What takes the place of each result that is gone.
  std::map<edit::Id, edit::Id> values;
  /// The merge blocks of the loops that are to end after one iteration.
  std::set<edit::Id> loopsToEnd;
};

/// Does that. Then it removes the blocks that nothing reaches and the loops that cannot repeat,
/// mends phis, joins blocks that always follow each other, and drops the names and decorations of
/// what is gone. A loop that was left from a nested construct comes out invalid.
void rewriteCode(edit::Editor &editor, Rewrites rewrites);

} // namespace spvrt::reduce
