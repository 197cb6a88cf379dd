#pragma once

#include "check/reduce/Counterparts.h"

namespace spvrt::reduce {

/// The code to which the difference of a pair can be put down.
class Cause {
public:
  /// The counterparts must outlive it. `mayBeSingle` is false if the versions can differ in code
  /// that those take to be the same.
  Cause(const Counterparts &counterparts, const Versions &versions, std::string entryPoint,
        bool mayBeSingle);

  /// At most one statement holds changed code, so nothing else in the code can be to blame.
  bool isSingle() const { return single; }

  /// Whether smaller versions that fail alike do so for this cause.
  ///
  /// A single cause keeps all of its changed code, and the values may then change. Declarations can
  /// differ too, so the prover must not see the versions part only somewhere new.
  ///
  /// Among several, the same word must keep its two values. That lets a statement go that has no
  /// share in them. But one at which the versions part goes whole or not at all, so that constants
  /// do not take the place of the cause.
  bool isKeptBy(const Versions &smaller, bool keepsValues) const;

private:
  /// The instructions at which the prover sees the versions part.
  Origins findParting(const Versions &versions) const;

  const Counterparts &counterparts;
  std::string entryPoint;
  bool single = false;
  /// By statement.
  std::map<uint32_t, Origins> code;
  /// Those, and the statements at which the versions part.
  std::set<uint32_t> suspects;
};

} // namespace spvrt::reduce
