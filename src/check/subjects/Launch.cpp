#include "check/subjects/Launch.h"

#include "check/report/Formats.h"
#include "ir/translate/Kernels.h"
#include "run/cpu/Executor.h"
#include "run/judge/Judge.h"
#include "run/judge/Pictures.h"
#include "run/judge/Runner.h"
#include "run/judge/Sources.h"
#include "run/plan/Npy.h"
#include "run/search/Jobs.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt {
namespace {

Result<run::Executed> executeOnCpu(const Input &input, const plan::Job &job, cpu::Path path,
                                   double timeoutSeconds) {
  plan::Plan plan = job.launcher->plan(*job.launcher->chosenLaunch());
  if (!plan.pipelines.front().isCompute())
    return Error{ErrorKind::Unsupported, "only compute shaders run on the CPU"};
  Result<std::string> mlir = path == cpu::Path::Llvm && holdsKernel(input.unlowered)
                                 ? input.unlowered
                                 : importModule(input.words);
  Result<TemporaryFolder> folder = TemporaryFolder::create();
  if (!mlir || !folder)
    return mlir ? folder.error() : mlir.error();
  cpu::Executor executor(*mlir, path, timeoutSeconds, folder->path());
  plan::Outcome outcome = executor.execute(plan, {{.entryPoint = job.entryPoint}});
  std::optional<Verdict> undefined =
      outcome.done() ? executor.findUndefined(plan, outcome) : std::nullopt;
  return run::Executed{std::move(plan), std::move(outcome), undefined ? undefined->reason : ""};
}

std::map<std::string, std::string> filesOf(const run::Executed &executed) {
  std::map<std::string, std::string> files;
  for (size_t index = 0; index < executed.plan.resources.size(); ++index) {
    const plan::Resource &resource = executed.plan.resources[index];
    if (!resource.observed || resource.isOnlyRead)
      continue;
    std::string label = resource.label.empty() ? "outputs" : resource.label.substr(0, 200);
    std::ranges::replace_if(
        label, [](unsigned char letter) { return !std::isalnum(letter) && letter != '.'; }, '_');
    std::string stem = label;
    for (int number = 2; files.contains(stem + ".npy"); ++number)
      stem = formatted("{}-{}", label, number);
    files[stem + ".npy"] = plan::toNpy(resource, executed.outcome.contents[index]);
    if (resource.format != VK_FORMAT_UNDEFINED)
      files[stem + ".png"] = run::toPng(resource, executed.outcome.contents[index]);
  }
  return files;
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
  return std::move(workload->jobs.front());
}

Result<Launched> launchOnce(const Input &input, const run::Options &options,
                            std::optional<cpu::Path> path, run::Session &session) {
  Result<plan::Job> job = jobOfOneLaunch(input, options);
  if (!job)
    return job.error();
  run::Runner &runner = session.runner();
  if (!path)
    SPVRT_TRY(runner.connect(options));
  Result<run::Executed> executed = path ? executeOnCpu(input, *job, *path, options.timeoutSeconds)
                                        : run::executeSafely(*job, runner, options, true);
  if (!executed)
    return executed.error();
  if (!executed->outcome.done())
    return Error{ErrorKind::Unsupported, executed->outcome.message};
  return Launched{filesOf(*executed),
                  path ? "the CPU"
                       : report::nameDevice(runner.device().name, runner.device().driver),
                  executed->outcome.shaderSeconds, executed->doubt};
}

} // namespace spvrt
