#pragma once

#include "prove/proof/Proof.h"
#include "prove/proof/Refinement.h"

namespace spvrt::prove {

/// For a refinement that has no gap.
Proof describeProof(const Refinement &refinement);

Proof describeGaps(Refinement &refinement, std::span<const Refinement::Gap> gaps);

} // namespace spvrt::prove
