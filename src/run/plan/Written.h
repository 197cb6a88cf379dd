#pragma once

#include "run/plan/Plan.h"
#include "run/plan/Profile.h"

namespace spvrt::plan {

/// What a launch has changed in the observed resources.
struct Written {
  /// Of 32 bits.
  uint64_t words = 0;
  /// Whether any value is an integer or a finite float.
  bool hasFinite = false;
  /// If not: the first of them, with its resource.
  std::string nonFinitePlace;

  /// Such a launch hides most mistakes.
  bool isAllNonFinite() const { return words != 0 && !hasFinite; }
};

/// Compares an outcome with what the resources started with, or with what they hold in `baseline`.
/// Anything matches an `undefined` output, so those do not count.
Written findWritten(const Plan &plan, const Outcome &outcome,
                    std::span<const UndefinedOutput> undefined = {},
                    const Outcome *baseline = nullptr);

} // namespace spvrt::plan
