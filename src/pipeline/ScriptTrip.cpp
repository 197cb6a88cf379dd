#include "pipeline/ScriptTrip.h"

#include "pipeline/Checks.h"
#include "pipeline/ScriptModules.h"
#include "run/Judge.h"
#include "support/Files.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt {
namespace {

namespace fs = std::filesystem;
using report::Check;

class ScriptTrip {
public:
  ScriptTrip(const Job &job, const RoundTripOptions &options,
             const std::function<void(const Step &)> &onStep)
      : job(job), options(options), onStep(onStep) {
    shader.path = job.path;
  }

  Result<report::Shader> run(run::Session &session) {
    Check input = attempt("input", "", [&] { return load(); });
    std::string obstacle = input.status == Status::Skipped ? input.reason : failureOf(input);
    Check mlir = attempt("mlir", obstacle, [&] { return checkMlir(); });
    if (mlir.status == Status::Fail)
      obstacle = failureOf(mlir);
    Check structure = attempt("structure", options.transforms.any() ? kChangedOnPurpose : obstacle,
                              [&] { return modules->compareStructure(); });
    Check glsl = attempt("glsl", options.noGlsl ? "--no-glsl was given" : obstacle,
                         [&] { return modules->throughGlsl(announcer); });

    bool withGlsl = glsl.status == Status::Pass;
    std::vector<Check> runs;
    if (options.noRun)
      obstacle = "--no-run was given";
    Check run = attempt("run", obstacle, [&] {
      runs = compare(session, withGlsl);
      return runs.empty() ? Check() : runs.front();
    });
    if (fatal)
      return *fatal;
    if (obstacle.empty() && runs.empty())
      obstacle = "the run check did not finish";
    Check glslRun =
        attempt("glsl_run", obstacle.empty() ? failureOf(glsl) : obstacle, [&] { return runs[1]; });
    Check expect = attempt("expect", obstacle, [&] { return runs.back(); });
    shader.checks = {input, mlir, structure, run, glsl, glslRun, expect};
    if (options.cpuPath)
      shader.checks.push_back({"cpu_run", Status::Skipped, "scripts are not run on the CPU"});
    if (modules)
      SPVRT_TRY(keepStages());
    return std::move(shader);
  }

private:
  static std::string failureOf(const Check &check) {
    return check.status == Status::Pass ? "" : "the " + check.name + " check did not pass";
  }

  /// Skips the check if there is an obstacle.
  Check attempt(const std::string &name, const std::string &obstacle,
                const std::function<Check()> &make) {
    auto settled = std::ranges::find(job.settled, name, &Check::name);
    if (settled != job.settled.end())
      return *settled;
    announcer = [this, name](std::string_view activity) {
      if (onStep)
        onStep({name, std::string(activity)});
    };
    Check check{"", Status::Skipped, obstacle};
    if (obstacle.empty()) {
      announcer("the " + name + " check");
      check = make();
    }
    check.name = name;
    return check;
  }

  Check load() {
    Result<std::string> bytes = job.bytes ? *job.bytes : readFile(job.path);
    shader.usageError = !bytes;
    if (!bytes)
      return {"", Status::Fail, bytes.error().message};
    shader.digest = digestOf(*bytes);
    InputOptions inputOptions = options.input;
    inputOptions.onActivity = announcer;
    Result<ScriptModules> loaded = ScriptModules::load(*bytes, job.path, inputOptions);
    if (!loaded)
      return {"", loaded.error().kind == ErrorKind::Unsupported ? Status::Skipped : Status::Fail,
              loaded.error().message};
    modules.emplace(std::move(*loaded));
    return {"", Status::Pass};
  }

  Check checkMlir() {
    Check check = modules->throughMlir(announcer, timedTransforms(options));
    for (const Stages &stages : modules->stages)
      shader.usageError |= stages.mlir.usageError;
    return check;
  }

  std::vector<Check> compare(run::Session &session, bool withGlsl) {
    announcer(kRunActivity);
    run::Options settings = options.run;
    settings.keep = job.keep;
    plan::Job work = modules->makeJob(withGlsl);
    Result<> connected = session.runner().connect(settings);
    auto verdicts = connected
                        ? run::judge(session.runner(), {&work, 1}, work.expectCheck + 1, settings)
                        : connected.error();
    std::vector<Check> checks;
    if (!verdicts)
      fatal = verdicts.error();
    else
      for (const run::Verdict &verdict : *verdicts)
        checks.push_back(toCheck(verdict));
    return checks;
  }

  Result<> keepStages() {
    bool wanted = job.details != Details::Never &&
                  (job.details != Details::IfFailed ||
                   std::ranges::any_of(shader.checks, [](auto &c) { return c.failed(true); }));
    for (size_t index = 0; index < modules->stages.size(); ++index) {
      if (!job.keep.empty()) {
        fs::path folder = fs::path(job.keep) / ("shader" + std::to_string(index + 1));
        std::error_code ignored; // Writing reports it.
        fs::create_directories(folder, ignored);
        SPVRT_TRY(modules->stages[index].save(folder));
      }
      if (wanted)
        for (report::Stage &stage : modules->stages[index].forReport()) {
          stage.title += " (" + modules->script.shaders[index].name + ")";
          shader.stages.push_back(std::move(stage));
        }
    }
    return {};
  }

  const Job &job;
  const RoundTripOptions &options;
  const std::function<void(const Step &)> &onStep;
  OnActivity announcer;
  report::Shader shader;
  std::optional<ScriptModules> modules;
  std::optional<Error> fatal;
};

} // namespace

Result<report::Shader> roundTripScript(const Job &job, const RoundTripOptions &options,
                                       run::Session &session,
                                       const std::function<void(const Step &)> &onStep) {
  return ScriptTrip(job, options, onStep).run(session);
}

} // namespace spvrt
