#pragma once

#include "cpu/Check.h"
#include "input/Input.h"
#include "pipeline/Legs.h"
#include "report/Report.h"
#include "run/Run.h"

#include <functional>

namespace spvrt {

struct RoundTripOptions {
  InputOptions input;
  /// Its `entryPoint` and `keep` are set from `input` and the job.
  run::Options run;
  Transforms transforms;
  /// Adds the `cpu_run` check.
  std::optional<cpu::Path> cpuPath;
  bool noRun = false;
  bool noGlsl = false;
};

/// When a shader's report is to hold its stages.
enum class Details : uint8_t {
  Never,
  IfFailed,
  Always, /// Always, but without pictures.
  TextOnly
};

/// One shader to check.
struct Job {
  std::string path;
  /// The file's contents, if they are not to be read from `path`.
  std::optional<std::string> bytes;
  /// A folder in which to save every stage, or nothing.
  std::string keep;
  Details details = Details::Never;
  /// Verdicts to take as given, because making these checks ended an earlier attempt.
  std::vector<report::Check> settled;
};

/// What is being done for a shader.
struct Step {
  std::string check;
  /// Such as `glslang`.
  std::string activity;
  /// Set if the check has already failed, and only the cause is being sought.
  std::string failure;
};

/// The activity of running on Vulkan, which has time limits of its own.
constexpr std::string_view kRunActivity = "the Vulkan comparison";

/// Stands for the check in the last step, which saves stages and can change no verdict.
constexpr std::string_view kDetailsStep = "details";

/// The title of the stage that holds the GLSL of the first entry point.
constexpr std::string_view kFinalGlslTitle = "GLSL, out";

/// Makes every check on one shader, in this process: a crash in a library ends it, after `onStep`
/// has named the place. An error means that no shader could be checked, as without a Vulkan device.
Result<report::Shader> roundTrip(const Job &job, const RoundTripOptions &options,
                                 run::Session &session,
                                 const std::function<void(const Step &)> &onStep = {});

} // namespace spvrt
