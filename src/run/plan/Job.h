#pragma once

#include "run/plan/Plan.h"
#include "spvrt/Verdict.h"

#include <functional>

namespace spvrt::plan {

/// A verdict that is known without running, if there is one.
using Refusal = std::optional<Verdict>;

struct Version {
  /// Which of the caller's candidates it is.
  uint32_t index = 0;
  std::string name;
  Program program;
  Refusal refusal;
};

/// A copy of the original that reports what it did, in a resource of 32-bit words.
struct Scout {
  /// Empty if there is none.
  Program program;
  uint32_t resource = kNone;
  uint32_t blocks = 0;

  /// In: the loop iterations after which an invocation gives up.
  static constexpr uint32_t kBudgetWord = 0;
  /// Out: the most loop iterations that an invocation started.
  static constexpr uint32_t kIterationsWord = 1;
  /// Out: from here on, a bit for each block that was executed.
  static constexpr uint32_t kBlocksWord = 2;

  /// In bytes.
  size_t reportSize() const { return (kBlocksWord + (size_t{blocks} + 31) / 32) * 4; }
};

/// All that is needed to compare the versions of one entry point.
struct Job {
  std::string entryPoint;
  /// If it skips the job, any `original` serves only to ask the device for a better reason.
  Refusal refusal;
  Program original;
  Scout scout;
  std::vector<Version> candidates;
  uint64_t seed = 0;
  /// The first `requiredPlans` are always tried, and the others while coverage grows.
  uint32_t planCount = 0, requiredPlans = 0;
  /// Makes a plan on demand, since most jobs need only some of theirs.
  std::function<Plan(uint32_t)> plan;
  /// False if it is known without a scout that the original has no loop.
  bool mayLoop = true;
  /// Which of the caller's verdicts says whether the first plan's expectations hold, for the
  /// original and the first candidate.
  uint32_t expectCheck = kNone;
};

/// The runs of one subject: a job for each entry point.
struct Workload {
  std::string path;
  /// The names of the verdicts, which the jobs refer to by index.
  std::vector<std::string> checks;
  std::vector<Job> jobs;
};

} // namespace spvrt::plan
