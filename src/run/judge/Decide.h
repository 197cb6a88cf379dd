#pragma once

#include "run/judge/LaunchResult.h"
#include "run/plan/ChangedCode.h"
#include "run/plan/Job.h"

#include <deque>

namespace spvrt::run {

/// What is known about two versions before any launch.
struct Question {
  Likeness likeness = Likeness::Changed;
  /// The simulator has done the search.
  bool isSearched = false;
  /// The launches are a script's, so no option changes them.
  bool hasStoredLaunches = false;
  /// An ordinary fill that is set aside stands in the way of a pass.
  bool needsOrdinaryFills = false;
  /// As `Options::allowRounding`.
  bool allowsRounding = false;
  /// In percent.
  double minCoverage = 0;
  /// Of the original and of the candidate.
  std::array<plan::ChangedCode, 2> changedCode;
  /// The id of each block's label, in the order of the coverage. May be empty.
  std::array<std::vector<uint32_t>, 2> labels;
  /// What the outputs that may differ read, and all launches gave the same value.
  std::vector<plan::NamedInput> unvaried;
};

struct Decision {
  /// With its evidence. The suspects of its traces are counted as an instrumented copy counts.
  Verdict verdict;
  /// The unclean launch whose fault its reason or a note tells of, if any.
  const LaunchResult *cited = nullptr;
  /// The launch whose failure it is, if it fails.
  const LaunchResult *failed = nullptr;
};

/// The verdict that the results earn. It depends on nothing but its arguments.
Decision decide(const Question &question, const std::deque<LaunchResult> &results);

} // namespace spvrt::run
