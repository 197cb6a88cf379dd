#pragma once

#include "spvrt/Check.h"

namespace spvrt {

/// When a shader's report is to hold its stages. `TextOnly` is always, but without pictures.
enum class Details : uint8_t { Never, IfFailed, Always, TextOnly };

/// Which verdicts get their source lines. `IfInDoubt` leaves out the passes that are not thin.
enum class Lines : uint8_t { Never, IfInDoubt, Always };

/// One file to check.
struct Job {
  std::string path;
  /// The file's contents, if they are not to be read from `path`.
  std::optional<std::string> bytes;
  /// A folder in which to save every stage, or nothing.
  std::string keep;
  Details details = Details::Never;
  /// Verdicts to take as given, because making these checks ended an earlier attempt.
  std::vector<report::Check> settled;
  /// A second version to compare with, in place of the round trip.
  std::string against;
  /// Its contents, if they are not to be read from there.
  std::optional<std::string> againstBytes;

  enum class Purpose : uint8_t {
    Check,
    /// Nothing is executed. Instead the report's only stage holds what a bundle needs to do that.
    Bundle,
    /// The two versions are only compared as programs.
    Diff,
    /// Only `input` is checked, which finds the shader stages.
    Survey,
    /// One of many checks in a reduction. No cause is sought, and runs are hasty.
    Try,
  };
  Purpose purpose = Purpose::Check;
  /// Its own, and those for reading the second version, where they are not the common ones.
  std::optional<RoundTripOptions> options;
  std::optional<InputOptions> againstInput;
  Lines lines = Lines::Never;

  /// What the solver may be asked for.
  enum class Solver : uint8_t { Nothing, Proofs, ProofsAndCounterexamples };
  Solver solver = Solver::ProofsAndCounterexamples;
  /// A file in which to save the exported module, or nothing.
  std::string emit;
};

/// What is being done for a shader.
struct Step {
  std::string check;
  /// Such as `glslang`.
  std::string activity;
  /// The reason, if the check has already failed and only the cause is being sought.
  std::string failure;
  Kind failureKind = Kind::None;

  enum class Phase : uint8_t {
    Translating,
    /// Many executions, each of which has a time limit of its own.
    Running,
    /// Whatever ends this step only leaves its check without a proof.
    Proving,
    /// Whatever ends this step only leaves the run without counterexamples.
    Refuting,
    /// The last steps, which find source lines and save stages, and can change no verdict.
    Saving,
  };
  Phase phase = Phase::Translating;
  /// If not 0, the step is still under way, and has tried so many launches.
  uint32_t launches = 0;
};

using OnStep = std::function<void(const Step &)>;

/// Makes every check on one file, in this process: a crash in a library ends it, after `onStep`
/// has named the place. An error means that no shader could be checked, as without a Vulkan device.
Result<report::Shader> roundTrip(const Job &job, const RoundTripOptions &options,
                                 run::Session &session, const OnStep &onStep = {});

} // namespace spvrt
