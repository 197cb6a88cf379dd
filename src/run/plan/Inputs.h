#pragma once

#include "spvrt/Run.h"

// Inputs that a search adds to those of the user.

namespace spvrt::plan {

/// Where both have a value, that of `added` counts.
run::Inputs combined(run::Inputs given, const run::Inputs &added);

/// The arguments that give these inputs, but for the fill and the buffers.
std::vector<std::string> optionsOf(const run::Inputs &added);

/// The same as one line, such as `--spec 0=8 --samples 4`.
std::string describe(const run::Inputs &added);

} // namespace spvrt::plan
