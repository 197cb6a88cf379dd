#pragma once

#include "check/checks/Walk.h"

namespace spvrt {

/// A launch that the solver has proposed, and on which the second version has failed.
struct Refutation {
  /// Its `repeatOptions` need no solver.
  Verdict failure;
  /// The user's, with those that make the launch.
  run::Inputs inputs;
};

/// Asks the solver for inputs on which a changed program differs, where neither a proof nor the
/// search, whose verdict is `searched`, has decided that. Only a launch on the device can refute
/// it.
Result<std::optional<Refutation>> refute(Walk &walk, Verdict &searched);

} // namespace spvrt
