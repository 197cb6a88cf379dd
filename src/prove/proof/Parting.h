#pragma once

#include "prove/proof/Refinement.h"

namespace spvrt::prove {

/// Where two terms that are not shown to be equal first part.
struct Parting {
  /// Either may be kNoTerm, where only the other version has anything.
  std::array<Term, 2> terms;
  /// The instructions that made them, or else the nearest that use them. 0 if there is none.
  std::array<uint32_t, 2> instructions;
};

/// Follows the terms of the gaps down while the versions do the same, to the operations at which
/// they do not. A difference that only follows from another is left out.
std::vector<Parting> findPartings(Refinement &refinement, std::span<const Refinement::Gap> gaps);

} // namespace spvrt::prove
