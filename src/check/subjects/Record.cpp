#include "check/subjects/Record.h"

#include "check/subjects/Script.h"
#include "run/amber/Writer.h"
#include "run/judge/Judge.h"
#include "run/judge/Runner.h"
#include "run/judge/Sources.h"
#include "run/search/Jobs.h"
#include "spvrt/Spirv.h"
#include "support/Format.h"

namespace spvrt {
namespace {

Result<std::vector<amber::Listing>> list(const plan::Program &program) {
  std::vector<amber::Listing> listings;
  for (const plan::Module &module : program) {
    amber::Listing &listing = listings.emplace_back();
    if (module.words.empty())
      continue;
    Result<std::string> text = disassemble(module.words);
    if (!text)
      return text.error();
    listing = {*text, module.entryPoint, std::string(universalEnvFor(module.words[1]).name)};
  }
  return listings;
}

} // namespace

Result<std::string> record(const Input &input, const std::string &fill, const run::Options &options,
                           run::Session &session) {
  plan::Sources sources = run::makeSources(input.words, {}, options);
  sources.inputs.fill = fill;
  Result<plan::Workload> workload = search::makeWorkload(std::move(sources));
  if (!workload)
    return workload.error();
  const std::vector<plan::Job> &jobs = workload->jobs;
  if (jobs.size() != 1)
    return Error{
        ErrorKind::Usage,
        formatted("a script holds one entry point, and the module has {}; name one with -e",
                  jobs.size())};
  const plan::Job &job = jobs.front();
  if (job.refusal)
    return Error{ErrorKind::Unsupported, job.refusal->reason};
  plan::Launch launch = *job.launcher->chosenLaunch();
  plan::Plan plan = job.launcher->plan(launch);
  if (launch.drawIndex != 0)
    return Error{ErrorKind::Unsupported, "AmberScript cannot describe a draw with a draw index"};
  Result<std::vector<amber::Listing>> listings =
      list(*job.launcher->prepare(plan, launch, 0, {.isPinned = options.pinFloats}));
  if (!listings)
    return listings.error();
  Result<std::string> text = amber::write(plan, *listings);
  if (!text)
    return text;

  // What is run is the script itself, so that it expects exactly what it does.
  ScriptSubject script("the script");
  if (Verdict loaded = script.load(*text, {.scalarBlockLayout = input.rules.scalarBlockLayout});
      !loaded.passed())
    return Error{ErrorKind::InvalidInput, loaded.reason};
  run::Runner &runner = session.runner();
  SPVRT_TRY(runner.connect(options));
  plan::Outcome outcome =
      run::executeSafely(script.makeRuns(script.shaders, false, {})->jobs[0], runner, options);
  if (outcome.kind == plan::Outcome::Kind::Unsupported)
    return Error{ErrorKind::Unsupported, outcome.message};
  *text += formatted("\n# Seen on {}, {}:\n", runner.device().name, runner.device().driver);
  // A crash or a hang is worth a bug report too.
  return *text + (outcome.done() ? amber::writeExpectations(plan, script.script.plan, outcome)
                                 : "# " + outcome.message + "\n");
}

} // namespace spvrt
