#pragma once

#include "check/checks/Walk.h"

namespace spvrt {

/// Asks the solver for inputs on which a changed program differs, where neither a proof nor the
/// search, whose verdict is `searched`, has decided that. Each is what to add to the user's inputs.
/// Only a launch can show that they do differ.
std::span<const run::Inputs> findCounterexamples(Walk &walk, Verdict &searched);

/// Notes in a failure that the solver has chosen its launch.
void creditSolver(Verdict &failure, const Verdict &searched);

} // namespace spvrt
