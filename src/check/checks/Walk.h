#pragma once

#include "check/checks/Job.h"
#include "check/checks/Table.h"

namespace spvrt {

/// A launch on which the simulator has found a failure.
struct Suspect {
  std::string entryPoint;
  plan::Launch launch;
  /// To the inputs of the search.
  run::Inputs added;
};

/// What the simulator's search has found.
struct Simulated {
  Verdict verdict;
  /// For a failure: its launch, the inputs that it belongs to, and the arguments that add those to
  /// the user's.
  std::optional<Suspect> suspect;
  run::Inputs inputs;
  std::vector<std::string> addedOptions;
  /// The device has run that launch as it is, and the versions have agreed.
  bool isContradicted = false;
};

/// Makes the checks of the table on one subject, each after those that it needs, and holds what
/// they share.
class Walk {
public:
  Walk(const Job &job, const RoundTripOptions &options, run::Session &session, OnStep onStep);

  /// Makes every check, and saves the stages that the job asks for.
  Result<report::Shader> report();

  /// Null if the check has not been made.
  const Verdict *verdictOf(std::string_view check) const;

  // The rest is for the checks.

  /// Whether `input` has left modules for the other checks, though they may break rules of Vulkan.
  bool hasInput() const;

  /// Names the steps of the current check. `failure` is its verdict, if only the cause is sought.
  OnActivity announcer(const Verdict *failure = nullptr,
                       Step::Phase phase = Step::Phase::Translating) const;

  /// The worst verdict of `check` among the subject's shaders, with the name of the one at fault.
  Verdict worstAmongShaders(const std::function<Verdict(size_t shader)> &check) const;

  struct Execution {
    std::span<const Forms> forms;
    bool withGlsl = false;
    /// Where to save pictures.
    std::filesystem::path keep;
    /// The check's verdict, if only the cause is sought.
    const Verdict *failure = nullptr;
    /// If given, these take the place of the user's.
    const run::Inputs *inputs = nullptr;
    std::optional<uint32_t> launches;

    /// On the simulator, and not on the device. It then gets the launch of a failure.
    std::optional<Suspect> *simulated = nullptr;
    /// As in `run::Policy`.
    bool isBrief = false;
    /// As in `plan::Candidate`, for the first candidate.
    bool isSearched = false, wasSimulated = false;
    const Suspect *suspect = nullptr;
  };
  /// The verdicts that `Subject::makeRuns` lists.
  Result<std::vector<Verdict>> execute(const Execution &execution);

  /// Whether the GLSL of every shader is there to be run.
  bool hasGlsl() const;

  const Job &job;
  /// With the entry point and the time limit passed on to the parts that need them.
  RoundTripOptions options;
  run::Session &session;
  std::unique_ptr<Subject> subject;
  std::string digest;
  std::map<std::string, std::string> dependencies;
  /// What `run` has executed, for itself and the checks after it. Empty if it did not finish.
  std::vector<Verdict> runs;
  /// Set once the simulator has searched.
  std::optional<Simulated> simulated;
  /// Set once the solver has been asked.
  std::optional<std::vector<run::Inputs>> counterexamples;
  /// The trip through GLSL whose run `glsl_run` tells of, if any.
  std::optional<size_t> worstLeg;
  /// The one that `glsl_proof` tells of, if it is not proved.
  std::optional<size_t> unprovedLeg;

private:
  Step stepOf(std::string_view activity, const Verdict *failure, Step::Phase phase) const;
  bool isListed(const CheckRow &row) const;
  Result<> make(const CheckRow &row);
  /// Adds what the checks that execute would run, unless one that they need has failed.
  void addBundledRuns(report::Shader &shader);
  /// Returns why the check cannot be made, if it is turned off or one that it needs did not pass.
  std::optional<Verdict> findObstacle(const CheckRow &row) const;

  OnStep onStep;
  std::optional<std::vector<std::string>> unusedOverrides;
  std::string_view current;
  bool isSaving = false;
  std::map<std::string_view, Verdict> verdicts;
};

} // namespace spvrt
