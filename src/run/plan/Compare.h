#pragma once

#include "run/plan/Plan.h"

namespace spvrt::plan {

/// A scalar within a resource.
struct Place {
  Scalar scalar;
  /// In bits.
  uint64_t offset = 0;
};

/// How two outcomes of a plan differ.
struct Mismatch {
  /// The first scalar that differs. One that is not NaN on both sides is preferred.
  uint32_t resource = 0;
  Place place;
  uint64_t before = 0, after = 0;
  /// In all resources: the 32-bit words that differ, and those among them that differ only in the
  /// bits of NaNs.
  uint64_t words = 0, nanWords = 0;
};

/// Compares the observed resources bit for bit or, given a tolerance, lets floats be that many ULPs
/// apart and takes all NaNs as equal.
std::optional<Mismatch> compare(const Plan &plan, const Outcome &before, const Outcome &after,
                                std::optional<uint64_t> toleranceUlps = {},
                                bool nansAreEqual = false);

/// The 32-bit words of observed resources that no longer hold what they started with, or what
/// they hold in `baseline`.
uint64_t countWrittenWords(const Plan &plan, const Outcome &outcome,
                           const Outcome *baseline = nullptr);

/// Such as `lights[2].color.x` or `pixel (3, 4), R`.
std::string describe(const Resource &resource, const Place &place);

} // namespace spvrt::plan
