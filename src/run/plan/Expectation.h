#pragma once

#include "run/plan/Scalar.h"

#include <array>

namespace spvrt::plan {

struct Plan;
struct Outcome;

/// A number that a resource should hold.
struct Probe {
  /// In bits.
  uint64_t offset = 0;
  Scalar scalar;
  uint64_t value = 0;
};

struct Tolerance {
  double amount = 0;
  /// Of the expected value.
  bool percent = false;
};

/// What the author of a plan says about its outcome. The resources that it names are observed.
struct Expectation {
  enum class Kind : uint8_t {
    // Each probe stands in this relation to its value.
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Each pixel of `area` has `color`.
    Pixels,
    /// `other` has the same bytes.
    SameBytes,
    /// The root mean square of the differences from `other` is within the tolerance.
    CloseBytes,
    /// In each channel, the earth mover's distance to the histogram of `other` is within it.
    CloseHistograms,
  };

  Kind kind = Kind::Equal;
  /// Its line in the script.
  uint32_t line = 0;
  uint32_t resource = 0, other = 0;
  /// When two resources are compared, the scalars of their first element, without values.
  std::vector<Probe> probes;
  /// The bytes from one such element to the next.
  uint32_t stride = 0;
  /// x, y, width and height.
  std::array<uint32_t, 4> area{};
  /// Red, green, blue and perhaps alpha, from 0 to 255.
  std::vector<double> color;
  /// Used in turn, for the probes or the channels.
  std::vector<Tolerance> tolerances;
};

/// Says where and how each expectation is missed. Empty strings stand for those that hold.
std::vector<std::string> checkExpectations(const Plan &plan, const Outcome &outcome);

} // namespace spvrt::plan
