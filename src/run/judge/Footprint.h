#pragma once

#include "run/judge/Pair.h"

// How much of the user's data a launch reaches, and the dispatch that reaches most.

namespace spvrt::run {

/// What the original has accessed on a launch that it finished safely.
struct Footprint {
  plan::Launch launch;
  plan::Plan plan;
  bool hasRace = false;
  /// By resource. A buffer whose accesses cannot all be seen is absent.
  std::map<uint32_t, plan::Accessed> accessed;
  /// The given data sets no end to what larger dispatches write.
  bool isOpenEnded = false;
};

/// Nothing if the launch is not safe, or gives no result.
using Measure = std::function<std::optional<Footprint>(const plan::Launch &)>;

/// By the simulator or the original's instrumented copy. The pair must outlive the function.
Measure measureByProbes(const Pair &pair);

/// Changes the dispatch along its free axes until the launch reaches as much of the given data as
/// it can without a new fault, and writes all that the data leads to.
std::optional<Footprint> fitToData(const plan::LaunchSource &launches, const plan::Launch &launch,
                                   const Measure &measure);

/// A clause for each given array that the launch has not read to the last element.
std::vector<std::string> findUnreadData(const Footprint &footprint, const plan::GivenData &given);

/// Cuts each runtime array of `plan` whose length was not given after its last written element.
/// Returns a clause for each output that then still holds elements which the shader did not write.
/// Where there is no footprint, an element counts as written if its value has changed.
std::vector<std::string> trimOutputs(plan::Plan &plan, const plan::Outcome &outcome,
                                     const std::optional<Footprint> &footprint,
                                     const plan::GivenData &given);

} // namespace spvrt::run
