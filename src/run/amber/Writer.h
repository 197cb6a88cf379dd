#pragma once

#include "run/plan/Plan.h"
#include "spvrt/Core.h"

namespace spvrt::amber {

/// A module of a plan, in a form that a script can hold.
struct Listing {
  std::string assembly, entryPoint, targetEnv;
};

/// A generated plan as a script without expectations, or an `Unsupported` error that names what
/// AmberScript cannot say. Images lose their mipmaps, which a script cannot fill.
Result<std::string> write(const plan::Plan &plan, std::span<const Listing> modules);

/// The lines that make the script of `plan` expect an outcome. `replayed` is the plan that the
/// script reads back as, and the outcome is that of `replayed`.
std::string writeExpectations(const plan::Plan &plan, const plan::Plan &replayed,
                              const plan::Outcome &outcome);

} // namespace spvrt::amber
