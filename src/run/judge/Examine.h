#pragma once

#include "run/judge/Confirm.h"

namespace spvrt::run {

/// Settles what the instrumented copies have seen on a launch. A fault or a difference is made to
/// show again, and a failure is shrunk by further probes that get `budget` iterations. With
/// `Options::keep`, the result has its `outputs` if the versions themselves were run.
LaunchResult examine(const Pair &pair, Prober &prober, const Probe &probe, uint32_t budget);

} // namespace spvrt::run
