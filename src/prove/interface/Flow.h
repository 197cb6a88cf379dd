#pragma once

#include "prove/interface/Version.h"

namespace spvrt::interface {

/// Follows values through cells and phis, in any order of execution. One term can be computed with
/// several precisions, and only this tells which use gets which.
struct Flow {
  enum Taint : uint8_t {
    /// It has been through RelaxedPrecision.
    Relaxed = 1,
    /// It is float arithmetic without NoContraction.
    Contractible = 2,
  };
  /// A value where it is used: the term, and the term of its user or the StageKey of an output.
  using Use = std::pair<Term, uint64_t>;

  explicit Flow(const Version &version);

  /// For each operation, whether it is executed and anything depends on it.
  std::vector<bool> isUsed;
  /// The taints that some occurrence of each use may have, and those that some surely has.
  std::map<Use, std::pair<uint8_t, uint8_t>> taints;
};

/// A term that the second version surely uses with a taint, where the original surely has none.
Term findUseThatGains(const Flow &original, const Flow &second, Flow::Taint taint);

} // namespace spvrt::interface
