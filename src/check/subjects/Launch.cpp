#include "check/subjects/Launch.h"

#include "check/report/Formats.h"
#include "ir/translate/Kernels.h"
#include "run/cpu/Executor.h"
#include "run/judge/Arrays.h"
#include "run/judge/Execute.h"
#include "run/judge/Footprint.h"
#include "run/judge/Pictures.h"
#include "run/judge/Probe.h"
#include "run/judge/Sanitize.h"
#include "run/judge/Sources.h"
#include "run/plan/Npy.h"
#include "run/search/Jobs.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt {
namespace {

std::map<std::string, std::string> filesOf(const run::Executed &executed) {
  std::map<std::string, std::string> files;
  std::vector<std::string> stems = run::fileStemsOf(
      executed.plan, [](const plan::Resource &each) { return each.observed && !each.isOnlyRead; });
  for (size_t index = 0; index < stems.size(); ++index) {
    const plan::Resource &resource = executed.plan.resources[index];
    const std::string &stem = stems[index];
    if (stem.empty())
      continue;
    files[stem + ".npy"] = plan::toNpy(resource, executed.outcome.contents[index]);
    if (resource.format != VK_FORMAT_UNDEFINED)
      files[stem + ".png"] = run::toPng(resource, executed.outcome.contents[index]);
  }
  return files;
}

/// Fits the job's launch to the user's data, and executes it.
Result<Launched> launch(const plan::Job &job, const run::Measure &measure,
                        const std::function<run::Executed(const plan::Launch &)> &execute) {
  plan::Launch chosen = *job.launches->chosenLaunch();
  std::optional<run::Footprint> footprint = run::fitToData(*job.launches, chosen, measure);
  run::Executed executed = execute(footprint ? footprint->launch : chosen);
  if (!executed.outcome.done())
    return Error{ErrorKind::Unsupported, executed.outcome.message};

  Launched launched{.seconds = executed.outcome.shaderSeconds, .warnings = job.launches->notes()};
  if (footprint && footprint->launch.arguments != chosen.arguments)
    std::copy_n(footprint->launch.arguments.begin(), 3, launched.fittedDispatch.emplace().begin());
  if (!executed.doubt.empty())
    launched.warnings.push_back("the results may be undefined: " + executed.doubt);
  plan::GivenData given = job.launches->givenData();
  for (const std::string &clause :
       run::findUnreadData(footprint.value_or(run::Footprint{.plan = executed.plan}), given))
    launched.warnings.push_back(clause + "; see --dispatch and --set");
  for (const std::string &clause :
       run::trimOutputs(executed.plan, executed.outcome, footprint, given))
    launched.warnings.push_back(clause);
  launched.files = filesOf(executed);
  return launched;
}

Result<Launched> launchOnCpu(const Input &input, const plan::Job &job, cpu::Path path,
                             double timeoutSeconds) {
  const plan::LaunchSource &launches = *job.launches;
  if (!launches.plan(*launches.chosenLaunch()).pipelines.front().isCompute())
    return Error{ErrorKind::Unsupported, "only compute shaders run on the CPU"};
  Result<std::string> mlir = path == cpu::Path::Llvm && holdsKernel(input.unlowered)
                                 ? input.unlowered
                                 : importModule(input.words);
  Result<TemporaryFolder> folder = TemporaryFolder::create();
  if (!mlir || !folder)
    return mlir ? folder.error() : mlir.error();
  cpu::Executor executor(*mlir, path, timeoutSeconds, folder->path());
  run::Policy policy = run::simulatorPolicy({});
  run::Pair pair(job, policy);
  auto findRace = [&](const plan::Launch &own) -> std::string {
    run::Probe probe = run::Prober(pair).probe({own});
    return probe.first && probe.first->has(Kind::Race) ? probe.first->faults.at(Kind::Race).what
                                                       : "";
  };
  auto measure = [&](const plan::Launch &own) {
    std::optional<run::Footprint> footprint =
        executor.measure(own, launches.plan(own), job.entryPoint);
    if (footprint)
      footprint->hasRace = !findRace(own).empty();
    return footprint;
  };
  Result<Launched> launched = launch(job, measure, [&](const plan::Launch &own) {
    plan::Plan plan = launches.plan(own);
    plan::Outcome outcome = executor.execute(plan, {{.entryPoint = job.entryPoint}});
    std::string doubt = findRace(own);
    if (doubt.empty() && outcome.done())
      doubt = executor.findUndefined(plan, outcome).value_or(Verdict()).reason;
    return run::Executed{std::move(plan), std::move(outcome), std::move(doubt)};
  });
  if (launched)
    launched->device = "the CPU";
  return launched;
}

} // namespace

Result<plan::Job> jobOfOneLaunch(const Input &input, const run::Options &options) {
  plan::Sources sources = run::makeSources(input.words, {}, options);
  if (sources.inputs.fill.empty())
    sources.inputs.fill = "plain";
  Result<plan::Workload> workload = search::makeWorkload(std::move(sources));
  if (!workload)
    return workload.error();
  if (workload->jobs.size() != 1)
    return Error{
        ErrorKind::Usage,
        formatted("a launch is of one entry point, and the module has {}; name one with -e",
                  workload->jobs.size())};
  if (const plan::Refusal &refusal = workload->jobs.front().refusal)
    return Error{ErrorKind::Unsupported, refusal->reason};
  const plan::LaunchSource &launches = *workload->jobs.front().launches;
  if (!launches.advice().empty())
    return Error{ErrorKind::Usage, launches.advice()};
  if (std::ranges::count(launches.alternatives(), plan::Alternative::Role::Listed,
                         &plan::Alternative::role) != 0)
    return Error{
        ErrorKind::Usage,
        "a launch has one value for each specialization constant, and --spec lists several"};
  return std::move(workload->jobs.front());
}

Result<Launched> launchOnSimulator(const Input &input, const run::Options &options) {
  Result<plan::Job> job = jobOfOneLaunch(input, options);
  if (!job)
    return job.error();
  run::Policy policy = run::simulatorPolicy(options);
  run::Pair pair(*job, policy);
  run::Sanitized sanitized;
  Result<Launched> launched =
      launch(*job, run::measureByProbes(pair), [&](const plan::Launch &own) {
        sanitized = run::sanitize(pair, own);
        return std::move(sanitized.executed);
      });
  if (!launched && sanitized.faults.empty())
    return launched;
  Launched result = launched ? std::move(*launched) : Launched();
  result.device =
      "the simulator" +
      (sanitized.subgroupSize ? formatted(", with subgroups of {}", sanitized.subgroupSize) : "");
  result.faults = std::move(sanitized.faults);
  result.instructions = sanitized.instructions;
  std::ranges::move(sanitized.warnings, std::back_inserter(result.warnings));
  return result;
}

Result<Launched> launchOnce(const Input &input, const run::Options &options,
                            std::optional<cpu::Path> path, run::Session &session) {
  Result<plan::Job> job = jobOfOneLaunch(input, options);
  if (!job)
    return job.error();
  if (path)
    return launchOnCpu(input, *job, *path, options.timeoutSeconds);
  Result<run::Policy> policy = run::connect(session, options);
  if (!policy)
    return policy.error();
  run::Backend &device = policy->reference;
  device.beginJob();
  run::Pair pair(*job, *policy);
  Result<Launched> launched =
      launch(*job, run::measureByProbes(pair),
             [&](const plan::Launch &own) { return run::executeSafely(pair, own, true); });
  if (launched)
    launched->device = report::nameDevice(device.device().name, device.device().driver);
  return launched;
}

} // namespace spvrt
