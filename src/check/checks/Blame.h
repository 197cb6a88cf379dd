#pragma once

#include "check/checks/Walk.h"

// Finds the cause of a failure, and adds it to the verdict. Other verdicts come back as they are.

namespace spvrt {

/// After passes, tries ever longer beginnings of the pipeline. The pass at fault is the first
/// after which a result is invalid, or the results are not `areRight`.
Verdict blamePass(Walk &walk, Verdict verdict,
                  const std::function<bool(std::span<const Forms>, const Verdict &)> &areRight);

/// Takes the originals through GLSL too, to tell which leg changed the bits. `verdict` is the one
/// at `index` of the walk's runs.
Result<Verdict> blameLeg(Walk &walk, Verdict verdict, size_t index);

} // namespace spvrt
