#pragma once

#include "run/plan/Plan.h"

#include <set>

namespace spvrt::plan {

/// What a launch has changed in the observed resources.
struct Written {
  /// A resource, and the offset in bits of the first of its floats that are one member of the
  /// elements of an array, or one component of the texels.
  using Output = std::pair<uint32_t, uint64_t>;

  /// Of 32 bits.
  uint64_t words = 0;
  /// The outputs that got a finite value.
  std::set<Output> finite;
  /// Those that got nothing but NaNs and infinities, each with the place of one.
  std::map<Output, std::string> nonFinite;

  /// Whether floats were written, and none is finite. Such a launch hides most mistakes.
  bool isAllNonFinite() const { return finite.empty() && !nonFinite.empty(); }
};

/// Compares an outcome with what the resources started with, or with what they hold in `baseline`.
Written findWritten(const Plan &plan, const Outcome &outcome, const Outcome *baseline = nullptr);

} // namespace spvrt::plan
