#include "check/subjects/Record.h"

#include "check/subjects/Script.h"
#include "run/amber/Writer.h"
#include "run/harness/Harness.h"
#include "run/judge/Runner.h"
#include "spvrt/Spirv.h"
#include "support/Format.h"

namespace spvrt {
namespace {

Result<plan::Plan> findFill(const plan::Job &job, const std::string &fill) {
  std::string names;
  for (uint32_t index = 0; index < job.planCount; ++index) {
    plan::Plan plan = job.plan(index);
    if (plan.name == fill)
      return plan;
    if (index < job.requiredPlans)
      names += (index ? ", " : "") + plan.name;
  }
  return Error{ErrorKind::Usage, formatted("there is no fill '{}'; try one of {}", fill, names)};
}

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
  auto jobs = harness::makeJobs(input.words, {}, options.entryPoint, options.inputs);
  if (!jobs)
    return jobs.error();
  if (jobs->size() != 1)
    return Error{
        ErrorKind::Usage,
        formatted("a script holds one entry point, and the module has {}; name one with -e",
                  jobs->size())};
  const plan::Job &job = jobs->front();
  if (job.refusal)
    return Error{ErrorKind::Unsupported, job.refusal->reason};
  Result<plan::Plan> plan = findFill(job, fill);
  if (!plan)
    return plan.error();
  Result<std::vector<amber::Listing>> listings = list(job.original);
  if (!listings)
    return listings.error();
  Result<std::string> text = amber::write(*plan, *listings);
  if (!text)
    return text;

  // What is run is the script itself, so that it expects exactly what it does.
  ScriptSubject script("the script");
  if (Verdict loaded = script.load(*text, {.scalarBlockLayout = input.rules.scalarBlockLayout});
      !loaded.passed())
    return Error{ErrorKind::InvalidInput, loaded.reason};
  run::Runner &runner = session.runner();
  SPVRT_TRY(runner.connect(options));
  runner.beginJob();
  plan::Outcome outcome = runner.execute(
      script.script.plan, script.makeRuns(script.shaders, false, {})->jobs[0].original);
  if (outcome.kind == plan::Outcome::Kind::Unsupported)
    return Error{ErrorKind::Unsupported, outcome.message};
  *text += formatted("\n# Seen on {}, {}:\n", runner.device().name, runner.device().driver);
  // A crash or a hang is worth a bug report too.
  return *text + (outcome.done() ? amber::writeExpectations(*plan, script.script.plan, outcome)
                                 : "# " + outcome.message + "\n");
}

} // namespace spvrt
