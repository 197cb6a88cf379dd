#pragma once

#include "run/judge/LaunchResult.h"
#include "run/judge/Probe.h"

namespace spvrt::run {

/// What the versions themselves, without guards, show on one launch.
struct Finding {
  /// Never `Unclean`.
  LaunchResult::Type type;
  /// Nothing if they agree.
  std::optional<Verdict> objection;
  /// The difference that the objection tells of, if any.
  std::optional<plan::Mismatch> mismatch;
  /// For `Compared`.
  plan::Outcome before, after;
  plan::Written written;
  RoundingResult rounding;

  bool failed() const { return objection && objection->failed(); }
};

/// Two outcomes of a launch that differ.
struct Disagreement {
  const Pair &pair;
  const Probe &probe;
  const plan::Outcome &before, &after;
  plan::Mismatch mismatch;
};

/// Knows what, besides a fault of the candidate, can make the two sides of a comparison part.
class Arbiter {
public:
  virtual ~Arbiter() = default;

  /// The original ran, and the candidate ended as `verdict` says.
  virtual Finding judgeEnding(const Pair &pair, Verdict verdict) const = 0;
  /// The finding has an objection, and no outcomes.
  virtual Finding judgeDifference(const Disagreement &disagreement) const = 0;
};

/// Runs both versions on a launch that their instrumented copies finished cleanly.
Finding confirmOnDevice(const Pair &pair, const Probe &probe);

/// How often the original must repeat itself again before a difference is believed.
constexpr int kRepetitions = 4;

/// Runs the original so many times more, and objects if it does not give `first` each time.
std::optional<Finding> findUnrepeated(const Pair &pair, const Probe &probe,
                                      const plan::Outcome &first, int rounds);

} // namespace spvrt::run
