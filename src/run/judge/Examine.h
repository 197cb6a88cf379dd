#pragma once

#include "run/judge/Confirm.h"

namespace spvrt::run {

/// A launch's result, with the outputs to draw if the versions themselves were run.
struct Examined {
  LaunchResult result;
  struct Outputs {
    plan::Plan plan;
    plan::Outcome before, after;
  };
  std::optional<Outputs> outputs;
};

/// Settles what the guarded copies have seen on a launch. A fault or a difference is made to show
/// again, and a failure is shrunk by further probes that get `budget` iterations.
Examined examine(const Pair &pair, Prober &prober, const Probe &probe, uint32_t budget);

} // namespace spvrt::run
