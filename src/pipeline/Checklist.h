#pragma once

#include "pipeline/Checks.h"

namespace spvrt {

/// What the trips of a shader and of a script have in common: making checks one after another, and
/// announcing each step.
class Checklist {
protected:
  Checklist(const Job &job, const RoundTripOptions &options, run::Session &session,
            const std::function<void(const Step &)> &onStep);

  /// Adds the check `name`. It is skipped if there is an obstacle, and not made again if the job
  /// has it settled.
  report::Check make(const std::string &name, const std::string &obstacle,
                     const std::function<report::Check()> &check);
  /// The obstacle that the first of these checks not to pass is, if any.
  std::string unlessPassed(std::initializer_list<std::string_view> names) const;
  /// The obstacles that the options raise, or else `otherwise`.
  std::string unlessRun(const std::string &otherwise) const;
  std::string unlessGlsl(const std::string &otherwise) const;

  /// `failure` is set once the current check has failed, and only the cause is being sought.
  OnActivity announcer(const std::string &failure = {}) const;
  report::Check failure(const Error &error);
  /// The job's bytes, whose digest goes into the report.
  Result<std::string> readInput();
  /// Adds to the first line of a failure after --passes which pass is the cause.
  void blamePass(report::Check &check, const std::function<bool(const Transforms &)> &goesRight);
  /// Whether the report is to hold the stages, given the checks.
  bool wantsStages() const;

  const Job &job;
  const RoundTripOptions &options;
  run::Session &session;
  Transforms transforms;
  report::Shader shader;
  /// The check being made.
  std::string current;
  /// Set if no shader could be checked.
  std::optional<Error> fatal;

private:
  const std::function<void(const Step &)> &onStep;
};

} // namespace spvrt
