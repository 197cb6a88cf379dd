#pragma once

#include "model/view/Entry.h"

namespace spvrt::prove {

struct Partners {
  const model::Instruction *original;
  /// Null if the second version has no such entry point.
  const model::Instruction *second;
};

/// The original's entry points, or those called `name`, each with its like in the second version:
/// that of the same name and execution model, or else of the same name. A module's only entry point
/// pairs with the other's only one, whatever the names. It is an error if none is called `name`.
Result<std::vector<Partners>> pairEntryPoints(const model::Module &original,
                                              const model::Module &second, const std::string &name);

} // namespace spvrt::prove
