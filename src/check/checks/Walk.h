#pragma once

#include "check/checks/Job.h"
#include "check/checks/Table.h"

namespace spvrt {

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

  /// Names the steps of the current check. `failure` is its verdict, if only the cause is sought.
  OnActivity announcer(const Verdict *failure = nullptr,
                       Step::Phase phase = Step::Phase::Translating) const;

  /// The worst verdict of `check` among the subject's shaders, with the name of the one at fault.
  Verdict worstAmongShaders(const std::function<Verdict(size_t shader)> &check) const;

  /// Runs `forms` on the device, for the verdicts that `Subject::makeRuns` lists. `inputs`, if
  /// given, take the place of the user's.
  Result<std::vector<Verdict>> execute(std::span<const Forms> forms, bool withGlsl,
                                       const std::filesystem::path &keep,
                                       const Verdict *failure = nullptr,
                                       const run::Inputs *inputs = nullptr);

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
  /// The trip through GLSL whose run `glsl_run` tells of, if any.
  std::optional<size_t> worstLeg;
  /// The one that `glsl_proof` tells of, if it is not proved.
  std::optional<size_t> unprovedLeg;

private:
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
