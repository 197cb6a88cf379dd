#pragma once

#include "check/checks/Walk.h"

// What `proof` and `glsl_proof` share.

namespace spvrt {

/// What the assumptions among these inputs say, by the name of each entry point. The error is
/// `Usage`.
Result<model::PremisesByEntry> findPremises(const Walk &walk, const run::Inputs &inputs);

/// Tries to prove that `second` refines `original`, for one entry point or, if that
/// is empty, for all. Tells the run what it has found in `proven`.
Verdict proveShader(const Walk &walk, WordSpan original, WordSpan second,
                    const std::string &entryPoint, Proven &proven,
                    std::function<bool()> isRefuted = {});

/// Adds the verdict on one more module to that on those before, which starts empty. It stays a pass
/// while all are passes, and else is the first that was not.
void joinProofs(std::optional<Verdict> &all, Verdict next);

/// The verdict on all shaders of the subject.
Verdict proveAllShaders(const Walk &walk, const std::function<Verdict(size_t shader)> &prove);

} // namespace spvrt
