#include "pipeline/ScriptTrip.h"

#include "pipeline/Checklist.h"
#include "pipeline/ScriptModules.h"
#include "run/Judge.h"

namespace spvrt {
namespace {

namespace fs = std::filesystem;
using report::Check;

class ScriptTrip : Checklist {
public:
  ScriptTrip(const Job &job, const RoundTripOptions &options, run::Session &session,
             const std::function<void(const Step &)> &onStep)
      : Checklist(job, options, session, onStep) {}

  Result<report::Shader> run() {
    Check input = make("input", "", [&] { return load(); });
    std::string obstacle = input.status == Status::Skipped ? input.reason : unlessPassed({"input"});
    // A script with no shader skips `mlir`, and may still expect something.
    if (make("mlir", obstacle, [&] { return checkMlir(); }).status == Status::Fail)
      obstacle = unlessPassed({"mlir"});
    make("structure", transforms.any() ? kChangedOnPurpose : obstacle, [&] {
      announcer()("the structural comparison");
      return modules->compareStructure();
    });
    make("glsl", unlessGlsl(obstacle), [&] { return modules->throughGlsl(announcer()); });

    obstacle = unlessRun(obstacle);
    make("run", obstacle, [&] { return checkRun(); });
    if (fatal)
      return *fatal;
    std::swap(shader.checks[3], shader.checks[4]);
    if (obstacle.empty() && runs.empty())
      obstacle = "the run check did not finish";
    make("glsl_run", obstacle.empty() ? unlessPassed({"glsl"}) : obstacle, [&] { return runs[1]; });
    make("expect", obstacle, [&] { return runs.back(); });
    if (options.cpuPath)
      make("cpu_run", "scripts are not run on the CPU", {});
    if (modules)
      SPVRT_TRY(keepStages());
    return std::move(shader);
  }

private:
  Check load() {
    Result<std::string> bytes = readInput();
    if (!bytes)
      return failure(bytes.error());
    InputOptions inputOptions = options.input;
    inputOptions.onActivity = announcer();
    Result<ScriptModules> loaded = ScriptModules::load(*bytes, job.path, inputOptions);
    if (!loaded)
      return {"", loaded.error().kind == ErrorKind::Unsupported ? Status::Skipped : Status::Fail,
              loaded.error().message};
    modules.emplace(std::move(*loaded));
    return {"", Status::Pass};
  }

  Check checkMlir() {
    Check check = modules->throughMlir(announcer(), transforms);
    for (const Stages &stages : modules->stages)
      shader.usageError |= stages.mlir.usageError;
    blameResults(check, [](const ScriptModules &) { return true; });
    return check;
  }

  Check checkRun() {
    announcer()(kRunActivity);
    runs = compare(modules->makeJob(unlessPassed({"glsl"}).empty()), job.keep);
    Check check = runs.empty() ? Check() : runs.front();
    blameResults(check, [&](const ScriptModules &trial) {
      announcer(check.reason)(kRunActivity);
      std::vector<Check> verdicts = compare(trial.makeJob(false), "");
      return !verdicts.empty() && verdicts.front().status != Status::Fail;
    });
    return check;
  }

  /// The pass at fault is the first after which the results are invalid, or not `areRight`.
  void blameResults(Check &check, const std::function<bool(const ScriptModules &)> &areRight) {
    blamePass(check, [&](const Transforms &beginning) {
      ScriptModules trial = *modules;
      return trial.throughMlir(announcer(check.reason), beginning).status != Status::Fail &&
             areRight(trial);
    });
  }

  std::vector<Check> compare(const plan::Job &work, const std::string &keep) {
    run::Options settings = options.run;
    settings.keep = keep;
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
    for (size_t index = 0; index < modules->stages.size(); ++index) {
      if (!job.keep.empty()) {
        fs::path folder = fs::path(job.keep) / ("shader" + std::to_string(index + 1));
        std::error_code ignored; // Writing reports it.
        fs::create_directories(folder, ignored);
        SPVRT_TRY(modules->stages[index].save(folder));
      }
      if (wantsStages())
        for (report::Stage &stage : modules->stages[index].forReport()) {
          stage.title += " (" + modules->script.shaders[index].name + ")";
          shader.stages.push_back(std::move(stage));
        }
    }
    return {};
  }

  std::optional<ScriptModules> modules;
  /// `run`, perhaps `glsl_run`, and `expect`.
  std::vector<Check> runs;
};

} // namespace

Result<report::Shader> roundTripScript(const Job &job, const RoundTripOptions &options,
                                       run::Session &session,
                                       const std::function<void(const Step &)> &onStep) {
  return ScriptTrip(job, options, session, onStep).run();
}

} // namespace spvrt
