#pragma once

#include "run/plan/ProgramCache.h"
#include "spvrt/Run.h"

#include <functional>

namespace spvrt::plan {

/// A verdict that is known without running, if there is one.
using Refusal = std::optional<Verdict>;

inline bool isProved(run::Likeness likeness) {
  return likeness == run::Likeness::Proved || likeness == run::Likeness::ProvedWhereDefined;
}

/// Whether it takes no launch to know that the versions agree.
inline bool isKnownEqual(run::Likeness likeness) {
  return likeness == run::Likeness::SameProgram || isProved(likeness);
}

struct Candidate {
  /// Which of the caller's candidates it is.
  uint32_t index = 0;
  std::string name;
  /// Only in a job of finished plans.
  Program program;
  Refusal refusal;
  run::Likeness likeness = run::Likeness::Changed;
  /// The simulator has done the search, so the fills only check the driver.
  bool isSearched = false;
  /// The simulator has tried the alternatives that are guesses, whatever it has concluded.
  bool wasSimulated = false;
  /// Not set if the prover has not said where the versions part.
  std::optional<Focus> focus;
  /// The only launch to run: one on which the simulator has found a failure.
  std::optional<Launch> suspect;
};

/// All that is needed to compare the versions of one entry point: a source of launches with its
/// programs, or else finished programs and plans.
struct Job {
  std::string entryPoint;
  /// If it skips the job, any `original` serves only to ask the device for a better reason.
  Refusal refusal;
  Program original;
  std::vector<Candidate> candidates;
  uint64_t seed = 0;
  /// The first `requiredPlans` are always tried, and the others while coverage grows.
  uint32_t planCount = 0, requiredPlans = 0;
  /// Makes a plan on demand, since most jobs need only some of theirs.
  std::function<Plan(uint32_t)> plan;
  /// Which of the caller's verdicts says whether the first plan's expectations hold, for the
  /// original and the first candidate.
  uint32_t expectCheck = kNone;
  std::shared_ptr<const LaunchSource> launches;
  std::shared_ptr<ProgramCache> programs;
  /// Takes the place of those two in a job among several, so that not all hold their programs at
  /// once. See `OpenJob`.
  std::function<Harness()> makeHarness;
};

/// A job with its launches and programs, for as long as this lives. The job must outlive it.
class OpenJob {
public:
  explicit OpenJob(const Job &job) : given(job) {
    if (!job.makeHarness)
      return;
    Harness harness = job.makeHarness();
    own.emplace(job).launches = std::move(harness.launches);
    own->programs = std::move(harness.programs);
  }

  const Job &operator*() const { return own ? *own : given; }
  const Job *operator->() const { return &**this; }

private:
  const Job &given;
  std::optional<Job> own;
};

/// What jobs with generated launches are made from.
struct Sources {
  struct Candidate {
    std::string name;
    /// With the entry point of the original for which it stands, if not for all.
    Module module;
    run::Likeness likeness = run::Likeness::Changed;
    /// It is not stored.
    std::optional<Focus> focus;
  };
  /// With the entry point to run, if not all.
  Module original;
  std::vector<Candidate> candidates;
  run::Inputs inputs;
  /// The candidates take the original's place in an unchanged host, so they get its dispatch.
  bool keepsHost = false;
};

/// The runs of one subject: a job for each entry point.
struct Workload {
  std::string path;
  /// The names of the verdicts, which the jobs refer to by index.
  std::vector<std::string> checks;
  std::vector<Job> jobs;
  /// Set if the jobs were made from these.
  std::optional<Sources> sources;
  /// The overrides that fit nothing in it. Not set if there are none, or it cannot be run.
  std::optional<std::vector<std::string>> unusedOverrides;
};

} // namespace spvrt::plan
