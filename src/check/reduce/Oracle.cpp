#include "check/reduce/Oracle.h"

#include "check/checks/Table.h"
#include "check/subjects/Script.h"
#include "run/judge/Probe.h"
#include "run/judge/Runner.h"
#include "run/judge/Sources.h"
#include "run/search/Jobs.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt::reduce {
namespace {

bool needsDevice(const CheckRow &row) {
  return row.executes || std::ranges::any_of(row.after, [](std::string_view earlier) {
           return findCheck(earlier)->executes;
         });
}

/// Whether the instrumented copy writes something else when unwritten memory starts otherwise.
bool showsUnwrittenMemory(const plan::Job &job, run::Session &session,
                          const run::Options &options) {
  if (!job.launches || !job.programs->mayReadUnwritten())
    return false;
  plan::Launch launch =
      job.launches->chosenLaunch().value_or(*job.launches->launch(plan::Launch::Source::Fill, 0));
  Result<run::Policy> policy = run::connect(session, options);
  if (!policy)
    return true;
  policy->reference.beginJob();
  run::Pair pair(job, *policy);
  run::Prober prober(pair);
  run::Probe probe = prober.probe({.launch = launch, .mayBeLong = true});
  if (!probe.first || probe.first->isUnsafe()) // There is no result to look at.
    return false;
  run::Prober::Trial usual = prober.runForm(probe, false, {});
  run::Prober::Trial other = prober.runForm(run::withOtherStart(probe), false, {});
  return !usual.isSafe() || !other.isSafe() ||
         pair.compare(probe.plan, usual.outcome, other.outcome);
}

/// Both of these checks tell of the same launch.
bool isOfLaunch(const report::Check &check) {
  return check.name == "run" || check.name == "simulation";
}

std::string_view outputOf(const report::Check &check) {
  if (!check.verdict || !check.verdict->difference)
    return {};
  return check.verdict->difference->resource;
}

} // namespace

std::string keyOf(const Candidate &candidate) {
  std::string key = digestOf(candidate.bytes);
  if (candidate.against)
    key += digestOf(candidate.against->bytes);
  for (const std::string &word : candidate.launch)
    key += " " + word;
  return key;
}

const report::Check *firstFailure(const report::Shader &shader) {
  auto found = std::ranges::find(shader.checks, Status::Fail, &report::Check::status);
  if (found == shader.checks.end())
    found = std::ranges::find_if(shader.checks, [](const report::Check &check) {
      return check.kind == Kind::Crashed || check.kind == Kind::TimedOut ||
             check.kind == Kind::OutOfMemory;
    });
  return found == shader.checks.end() ? nullptr : &*found;
}

RoundTripOptions Oracle::optionsFor(const Candidate &candidate) const {
  RoundTripOptions options = request.pool.checks;
  options.input = candidate.input;
  options.run.entryPoint = candidate.input.entryPoint;
  if (!candidate.launch.empty())
    request.apply(candidate.launch, options.run);
  // A buffer or a member may be gone, once the user's overrides have been seen to fit.
  options.run.inputs.mayNotFit = !target.name.empty();
  return options;
}

std::optional<report::Shader> Oracle::check(const Candidate &candidate, Job job, bool mayStop) {
  job.path = candidate.path;
  job.bytes = candidate.bytes;
  if (candidate.against) {
    job.against = candidate.against->path;
    job.againstBytes = candidate.against->bytes;
    job.againstInput = candidate.against->input;
  }
  // It can take seconds, so it only helps to find the failure of a pair, as it does in `compare`.
  if (!candidate.against || !target.name.empty())
    job.solver = Job::Solver::Nothing;
  if (!job.options)
    job.options = optionsFor(candidate);
  std::optional<report::Shader> result;
  Result<> done = pool.run({1, [&](size_t) { return job; },
                            [&](size_t, report::Shader shader) { result = std::move(shader); },
                            mayStop ? request.shouldStop : nullptr});
  if (!done)
    error = done.error();
  return result;
}

void Oracle::aimAt(const report::Check &failure) { target = failure; }

bool Oracle::isTheFailure(const report::Shader &shader, bool inAnyOutput) const {
  const report::Check *failure = firstFailure(shader);
  if (failure && request.against && isOfLaunch(target))
    return isOfLaunch(*failure) && failure->status == target.status &&
           isTheFailure(failure->kind, outputOf(inAnyOutput ? target : *failure));
  if (!failure || failure->name != target.name || failure->kind != target.kind ||
      failure->status != target.status)
    return false;
  // These kinds take in whatever another program may say or do, so a crash could turn into a
  // complaint about what the reduction has broken.
  return (!request.against && target.kind != Kind::InvalidInput &&
          target.kind != Kind::InvalidForVulkan && target.kind != Kind::TransformFailed) ||
         report::causeOf(*failure) == report::causeOf(target);
}

bool Oracle::isTheFailure(Kind kind, std::string_view output) const {
  return kind == target.kind && output == outputOf(target);
}

void Oracle::countTry() {
  ++progress.tries;
  if (!progress.unit.empty())
    request.onProgress(progress);
}

bool Oracle::needsLaunch() const {
  return findCheck(target.name)->executes || target.name == "simulation";
}

bool Oracle::shows(const Candidate &candidate) {
  const CheckRow &row = *findCheck(target.name);
  RoundTripOptions options = optionsFor(candidate);
  options.noGlsl = !row.usesGlsl;
  options.noRun |= !needsDevice(row);
  std::erase_if(options.required, [&](const std::string &name) { return name != row.name; });
  if (row.name != "cpu_run")
    options.cpuPath.reset();
  std::optional<report::Shader> shader = check(candidate, {.purpose = purpose, .options = options});
  countTry();
  return shader && isTheFailure(*shader);
}

bool Oracle::restsOnUndefined(const Candidate &candidate) {
  if (!findCheck(target.name)->executes)
    return false;
  std::unique_ptr<Subject> subject = amber::isScript(candidate.path, candidate.bytes)
                                         ? std::make_unique<ScriptSubject>(candidate.path)
                                         : makeShaderSubject(candidate.path);
  if (!subject->load(candidate.bytes, candidate.input).passed())
    return false;
  run::Options options = optionsFor(candidate).run;
  // A script's own launch has no other start, so its shaders are tried on generated ones.
  return std::ranges::any_of(subject->shaders, [&](const Forms &shader) {
    Result<plan::Workload> workload =
        search::makeWorkload(run::makeSources(shader.input.words, {}, options));
    return workload && std::ranges::any_of(workload->jobs, [&](const plan::Job &job) {
             return showsUnwrittenMemory(*plan::OpenJob(job), session, options);
           });
  });
}

bool Oracle::begin(const Candidate &candidate) {
  for (Job::Purpose each : {Job::Purpose::Try, Job::Purpose::Check})
    if (purpose = each; !isOver() && shows(candidate)) {
      startsUndefined = restsOnUndefined(candidate);
      purpose = startsUndefined ? Job::Purpose::Check : purpose;
      return true;
    }
  return false;
}

bool Oracle::keepsFailure(const Candidate &candidate) {
  if (isOver())
    return false;
  auto [answer, isNew] = answers.try_emplace(keyOf(candidate), false);
  if (isNew)
    answer->second = shows(candidate) && (startsUndefined || !restsOnUndefined(candidate));
  return answer->second;
}

} // namespace spvrt::reduce
