#pragma once

#include "run/plan/Plan.h"

namespace spvrt::plan {

/// A scalar within a resource.
struct ScalarPosition {
  Scalar scalar;
  /// In bits.
  uint64_t offset = 0;
};

/// How two outcomes of a plan differ.
struct Mismatch {
  /// The first scalar that differs. One that is not NaN on both sides is preferred.
  uint32_t resource = 0;
  ScalarPosition place;
  uint64_t before = 0, after = 0;
  /// In all resources: the 32-bit words that differ, and those among them that differ only in the
  /// bits of NaNs.
  uint64_t words = 0, nanWords = 0;
  /// The largest errors among all finite floats, those within the tolerance included.
  double largestAbsolute = 0, largestRelative = 0;
  uint64_t largestUlps = 0;
  /// Those floats that differ, by the number of binary digits of their distance in ULPs.
  std::vector<uint64_t> ulpsHistogram;
};

/// Which floats count as equal although their bits differ.
struct FloatTolerance {
  std::optional<uint64_t> ulps;
  /// |a - b| <= absolute + relative * |a|, if either is set.
  std::optional<double> absolute, relative;
  bool nansAreEqual = false, zerosAreEqual = false;
  /// A denormal equals a zero and any other denormal, since either may have been flushed.
  bool denormalsAreZeros = false;
};

struct DifferingScalar {
  uint32_t resource;
  ScalarPosition place;
  uint64_t before, after;
};

/// Compares the observed resources bit for bit, but for what the tolerance allows. Each scalar that
/// differs is added to `all`, if that is given.
std::optional<Mismatch> compare(const Plan &plan, const Outcome &before, const Outcome &after,
                                const FloatTolerance &tolerance = {},
                                std::vector<DifferingScalar> *all = nullptr);

/// The scalar that holds `bit`. Padding counts as bytes.
ScalarPosition placeOf(const Resource &resource, uint64_t bit);

/// The member of a buffer that holds the place, without indices: `lights[].color.x`.
std::string describeMember(const Resource &resource, const ScalarPosition &place);

/// Such as `lights[2].color.x` or `pixel (3, 4), R`.
std::string describe(const Resource &resource, const ScalarPosition &place);

} // namespace spvrt::plan
