#include "check/checks/Walk.h"

#include "check/checks/Details.h"
#include "check/checks/Lines.h"
#include "check/report/Describe.h"
#include "check/subjects/Script.h"
#include "glsl/Preprocess.h"
#include "run/bundle/Bundle.h"
#include "run/judge/Judge.h"
#include "run/judge/Runner.h"
#include "support/Files.h"
#include "support/Format.h"

#include <algorithm>
#include <chrono>

namespace spvrt {
namespace {

constexpr std::chrono::milliseconds kProgressInterval{200};

std::unique_ptr<Subject> makeSubject(const Job &job) {
  if (!job.against.empty())
    return makePairSubject(job.path, job.against, job.againstBytes, job.againstInput);
  if (amber::isScript(job.path, job.bytes.value_or("")))
    return std::make_unique<ScriptSubject>(job.path);
  return makeShaderSubject(job.path);
}

const report::Check *findSettled(const Job &job, std::string_view name) {
  auto found = std::ranges::find(job.settled, name, &report::Check::name);
  return found == job.settled.end() ? nullptr : &*found;
}

} // namespace

Walk::Walk(const Job &job, const RoundTripOptions &given, run::Session &session, OnStep onStep)
    : job(job), options(job.options ? *job.options : given), session(session),
      subject(makeSubject(job)), onStep(std::move(onStep)) {
  options.run.entryPoint = options.input.entryPoint;
  options.noRun |= job.purpose == Job::Purpose::Bundle;
  // The passes must end before the limit on their step does, to be named as the cause.
  options.transforms.passOptions.timeout = options.run.timeoutSeconds * 0.8;
}

bool Walk::isListed(const CheckRow &row) const {
  if (job.purpose == Job::Purpose::Diff)
    return row.isInDiff;
  if (job.purpose == Job::Purpose::Survey)
    return row.needs.empty();
  return subject->has(row.trait) && (!row.isWanted || row.isWanted(*this));
}

const Verdict *Walk::verdictOf(std::string_view check) const {
  auto found = verdicts.find(check);
  return found == verdicts.end() ? nullptr : &found->second;
}

bool Walk::hasInput() const {
  const Verdict *input = verdictOf("input");
  // A reduction must not slip into a module that is invalid.
  return input && (input->passed() ||
                   (input->kind == Kind::InvalidForVulkan && job.purpose != Job::Purpose::Try));
}

bool Walk::hasGlsl() const { return verdictOf("glsl") && verdictOf("glsl")->passed(); }

std::optional<Verdict> Walk::findObstacle(const CheckRow &row) const {
  if (row.executes && options.noRun)
    return Verdict::skipped(Kind::TurnedOff, "--no-run was given");
  if (row.usesGlsl && options.noGlsl)
    return Verdict::skipped(Kind::TurnedOff, "--no-glsl was given");
  if (row.needsSameProgram && options.transforms.any())
    return Verdict::skipped(Kind::TurnedOff, "passes and --via scf change the program on purpose");
  for (std::string_view name : row.needs) {
    const Verdict *needed = verdictOf(name);
    // A script that has no shader to translate may still expect something.
    if (!needed || needed->passed() || needed->kind == Kind::NoShader ||
        (name == "input" && hasInput()))
      continue;
    if (needed->status == Status::Skipped && findCheck(name)->needs.empty())
      return *needed;
    return Verdict::skipped(Kind::NeedsOtherCheck, formatted("the {} check did not pass", name));
  }
  return std::nullopt;
}

Result<> Walk::make(const CheckRow &row) {
  if (verdicts.contains(row.name) || !isListed(row))
    return {};
  for (const auto *earlier : {&row.needs, &row.after})
    for (std::string_view name : *earlier)
      SPVRT_TRY(make(*findCheck(name)));
  current = row.name;
  std::optional<Verdict> given = findObstacle(row);
  if (const report::Check *settled = findSettled(job, row.name))
    given = {settled->status, settled->kind, settled->reason};
  Result<Verdict> verdict = given ? *given : row.make(*this);
  if (!verdict)
    return verdict.error();
  verdicts[row.name] = std::move(*verdict);
  return {};
}

Result<report::Shader> Walk::report() {
  if (!job.keep.empty())
    SPVRT_TRY(createFolder(job.keep));
  report::Shader shader{.path = job.path};
  for (const CheckRow &row : checkTable())
    SPVRT_TRY(make(row));
  current = "details";
  isSaving = true;
  FoundLines sources = addLines(*this, verdicts);
  for (const CheckRow &row : checkTable()) {
    bool isRequired = std::ranges::count(options.required, row.name) > 0;
    if (!verdictOf(row.name) && !isRequired)
      continue;
    Verdict verdict =
        verdictOf(row.name)
            ? *verdictOf(row.name)
            : Verdict::skipped(Kind::NotApplicable,
                               "this check is not made for this input with these options");
    if (isRequired && !verdict.passed() && !verdict.failed()) {
      verdict.reason.insert(0, formatted("required, but {}: ", toString(verdict.status)));
      verdict.status = Status::Fail;
    }
    shader.checks.push_back(report::describe(std::string(row.name), std::move(verdict)));
    if (const report::Check *settled = findSettled(job, row.name))
      shader.checks.back().isTransient = settled->isTransient;
    shader.usageError |= shader.checks.back().kind == Kind::UsageError;
  }
  shader.mishap = session.runner().takeMishap();
  shader.digest = digest;
  shader.dependencies = dependencies;
  shader.unusedOverrides = unusedOverrides;
  shader.lacksName =
      verdictOf("input")->failed() && glsl::isAboutUndeclaredName(verdictOf("input")->reason);
  if (!subject->has(Subject::Trait::Expectations) && hasInput()) {
    shader.targetEnv = subject->shaders.front().input.rules.env.name;
    report::addRemarks(shader.checks.front(), subject->shaders.front().input);
  }
  if (job.purpose == Job::Purpose::Survey && verdictOf("input")->passed())
    for (const Forms &forms : subject->shaders)
      for (const EntryPoint &entryPoint : findEntryPoints(forms.input.words))
        if (entryPoint.stage)
          shader.shaderStages.push_back(*entryPoint.stage);
  if (job.purpose == Job::Purpose::Bundle) {
    isSaving = false;
    addBundledRuns(shader);
    isSaving = true;
  }
  SPVRT_TRY(addDetails(*this, sources, shader));
  return shader;
}

void Walk::addBundledRuns(report::Shader &shader) {
  for (std::string_view name : findCheck("run")->needs)
    if (const Verdict *verdict = verdictOf(name); verdict && !verdict->passed() &&
                                                  verdict->status != Status::Skipped &&
                                                  verdict->kind != Kind::InvalidForVulkan)
      return;
  auto run = std::ranges::find(shader.checks, "run", &report::Check::name);
  if (findSettled(job, "run") || (findSettled(job, "input") && !job.against.empty()))
    return;
  current = "run";
  announcer()("preparing the runs");
  Result<plan::Workload> workload = subject->makeRuns(subject->shaders, hasGlsl(), options.run);
  if (!workload) {
    *run = report::describe("run", failureOf(workload.error(), Kind::UsageError));
    shader.usageError = true;
    return;
  }
  shader.stages.push_back({"runs", "application/cbor", run::encodeForBundle(*workload)});
  shader.unusedOverrides = workload->unusedOverrides;
}

Step Walk::stepOf(std::string_view activity, const Verdict *failure, Step::Phase phase) const {
  return {.check = std::string(current),
          .activity = std::string(activity),
          .failure = failure ? failure->reason : "",
          .failureKind = failure ? failure->kind : Kind::None,
          .phase = isSaving ? Step::Phase::Saving : phase};
}

OnActivity Walk::announcer(const Verdict *failure, Step::Phase phase) const {
  return [this, failure, phase](std::string_view activity) {
    if (onStep)
      onStep(stepOf(activity, failure, phase));
  };
}

Verdict Walk::worstAmongShaders(const std::function<Verdict(size_t)> &check) const {
  if (subject->shaders.empty())
    return Verdict::skipped(Kind::NoShader, "no pipeline of the script has a shader");
  Verdict worst = Verdict::pass();
  for (size_t index = 0; index < subject->shaders.size() && !worst.failed(); ++index)
    if (Verdict verdict = check(index); index == 0 || isWorse(verdict.status, worst.status)) {
      worst = std::move(verdict);
      if (const std::string &name = subject->shaders[index].name; !name.empty() && !worst.passed())
        worst.reason = formatted("shader '{}': {}", name, worst.reason);
    }
  return worst;
}

Result<std::vector<Verdict>> Walk::execute(const Execution &execution) {
  Step step =
      stepOf(execution.simulated ? "the simulator" : "the Vulkan comparison", execution.failure,
             current == "proof" ? Step::Phase::Proving : Step::Phase::Running);
  if (onStep)
    onStep(step);
  run::Options settings = options.run;
  settings.keep = execution.keep;
  settings.launches = execution.launches.value_or(settings.launches);
  if (execution.inputs)
    settings.inputs = *execution.inputs;
  // The judge needs no copy of the user's files.
  auto files = std::exchange(settings.inputs.buffers, {});
  Result<run::Policy> policy =
      execution.simulated ? run::simulatorPolicy(settings) : run::connect(session, settings);
  if (!policy)
    return policy.error();
  policy->traces = job.lines != Lines::Never && !execution.failure && !isSaving;
  policy->onProgress = [&, last = std::chrono::steady_clock::now()]() mutable {
    ++step.launches;
    if (auto now = std::chrono::steady_clock::now(); onStep && now - last > kProgressInterval) {
      last = now;
      onStep(step);
    }
  };
  policy->needsSecondCoverage |= !job.against.empty();
  policy->isBrief = execution.isBrief;
  policy->isTryOfReduction = job.purpose == Job::Purpose::Try;
  if (execution.simulated)
    policy->onFailure = [&](const plan::Job &own, const plan::Launch &launch,
                            const run::Inputs &added) {
      if (!*execution.simulated)
        *execution.simulated = {own.entryPoint, launch, added};
    };
  settings.inputs.buffers = std::move(files);
  Result<plan::Workload> workload =
      subject->makeRuns(execution.forms, execution.withGlsl, std::exchange(settings, {}));
  if (!workload) // The overrides do not fit the module, so its GLSL cannot be run either.
    return std::vector(execution.withGlsl ? 2 : 1, failureOf(workload.error(), Kind::UsageError));
  if (!execution.inputs)
    unusedOverrides = workload->unusedOverrides;
  workload->sources.reset();
  for (plan::Job &own : workload->jobs)
    if (execution.suspect && own.entryPoint != execution.suspect->entryPoint) {
      own.candidates.clear();
    } else if (!own.candidates.empty() && own.candidates.front().index == 0) {
      own.candidates.front().isSearched = execution.isSearched;
      own.candidates.front().wasSimulated = execution.wasSimulated;
      if (execution.suspect)
        own.candidates.front().suspect = execution.suspect->launch;
    }
  return run::judge(workload->jobs, workload->checks.size(), *policy);
}

Result<report::Shader> roundTrip(const Job &job, const RoundTripOptions &options,
                                 run::Session &session, const OnStep &onStep) {
  return Walk(job, options, session, onStep).report();
}

Result<report::Shader> checkFile(const std::filesystem::path &path, const RoundTripOptions &options,
                                 run::Session &session) {
  return roundTrip({.path = path, .lines = Lines::Always}, options, session);
}

Result<report::Shader> compareFiles(const std::filesystem::path &original,
                                    const std::filesystem::path &second,
                                    const RoundTripOptions &options, run::Session &session) {
  return roundTrip(
      {.path = original, .keep = options.run.keep, .against = second, .lines = Lines::Always},
      {.input = options.input,
       .run = options.run,
       .noRun = options.noRun,
       .required = options.required},
      session);
}

} // namespace spvrt
