#pragma once

#include "run/judge/LaunchResult.h"

namespace spvrt::run {

/// The sum of some results, which must outlive it.
struct Totals {
  void add(const LaunchResult &result);

  bool mostlyRaces() const;
  /// Whether nearly all that was compared was written by a single invocation.
  bool isSingleInvocation() const;
  /// Whether less of a version's blocks has run than this percentage.
  bool lacksCoverage(bool ofCandidate, double percent) const;
  /// Only if a launch was unclean.
  Kind commonestFault() const;

  uint32_t launches = 0, cleanLaunches = 0;
  /// The clean launches that wrote something, and those among them with a single invocation.
  uint32_t usefulLaunches = 0, usefulSingleLaunches = 0;
  /// The useful launches of several invocations on which no more than one was active.
  uint32_t usefulLonelyLaunches = 0;
  uint64_t mostWordsWritten = 0;
  /// The unclean launches by their gravest fault, and the first of each.
  std::map<Kind, uint32_t> unclean;
  std::map<Kind, const LaunchResult *> firstUnclean;
  const LaunchResult *firstSetAside = nullptr;
  /// Of the original and of the candidate, on clean launches.
  std::array<plan::Coverage, 2> covered;
  /// The same without the launches on which every float came out as NaN or infinite, or an
  /// operation outside its domain made an output of the original undefined.
  std::array<plan::Coverage, 2> tested;
  /// Whether any of those was left, and else the place of a value that was not finite.
  bool hasFiniteValues = false;
  std::string nonFinitePlace;
  /// The smallest blind spot among the useful launches of several invocations, if each had one.
  std::optional<plan::BlindSpot> blindSpot;

private:
  bool hasSoughtAllRaces = false;
};

} // namespace spvrt::run
