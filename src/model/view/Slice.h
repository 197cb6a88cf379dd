#pragma once

#include "model/view/Entry.h"

namespace spvrt::model {

/// The backward slice of an entry point's branches, outputs and effects: for each id, whether any
/// of them may depend on it. Types and the constants that size them are included. No branch is
/// folded, so it holds under every specialization.
std::vector<bool> findSlice(const Entry &entry);

} // namespace spvrt::model
