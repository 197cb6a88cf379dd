#pragma once

#include "run/judge/Pair.h"

namespace spvrt::run {

/// The loop iterations of an invocation beyond which it is taken never to end.
constexpr uint32_t kLongestRun = 1 << 23;

/// What the guarded copies of two versions make of a launch.
struct Probe {
  /// With its buffers grown to fit.
  plan::Launch launch;
  /// The loop iterations that an invocation of the original was given.
  uint32_t budget = 0;
  plan::Plan plan;
  /// Nothing for a version whose guarded copy gave no result, or was not run.
  std::optional<plan::Profile> first, second;
  /// False if both guarded copies ran cleanly and wrote the same.
  bool mayDiffer = true;
  /// The words that the original's guarded copy changed.
  uint64_t written = 0;
  /// A measure of the work that was done, in loop iterations.
  uint64_t cost = 0;

  bool isUnclean() const { return first && first->fault != Kind::None; }
  Kind secondFault() const { return second ? second->fault : Kind::None; }
};

/// Runs guarded copies, and stops trying one that the driver cannot run.
class Prober {
public:
  explicit Prober(const Pair &pair) : pair(pair), works{true, !pair.isSameProgram()} {}

  /// The candidate runs only on a clean launch, and with a larger budget than the original's.
  Probe probe(plan::Launch launch, uint32_t budget);

  bool guardsOriginal() const { return works[0]; }
  /// Why a guarded copy last gave no result.
  std::optional<plan::Outcome> trouble;

private:
  std::optional<plan::Outcome> run(Probe &probe, bool isCandidate, uint32_t budget);

  const Pair &pair;
  std::array<bool, 2> works;
  int crashes = 0;
};

} // namespace spvrt::run
