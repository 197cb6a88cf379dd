#pragma once

#include "run/judge/Probe.h"

namespace spvrt::run {

/// What the versions themselves, without guards, show on one launch.
struct Finding {
  enum class Type : uint8_t {
    /// Both ran, and `verdict` says whether they agree. One that is inconclusive is not final.
    Compared,
    /// The launch is of no use, and others may be.
    SetAside,
    /// No further launch can change `verdict`.
    Final,
  };
  Type type = Type::Compared;
  Verdict verdict = Verdict::pass();
  /// For `Compared`.
  plan::Outcome before, after;
  uint64_t written = 0;
};

/// Runs both versions on a launch that their guarded copies finished cleanly. A difference fails
/// only if it repeats, and nothing that Vulkan leaves open explains it.
Finding confirm(const Pair &pair, const Probe &probe);

} // namespace spvrt::run
