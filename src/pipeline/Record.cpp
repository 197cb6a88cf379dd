#include "pipeline/Record.h"

#include "amber/Writer.h"
#include "pipeline/ScriptModules.h"
#include "run/Runner.h"
#include "validate/Assembly.h"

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
  return Error{ErrorKind::Usage, "there is no fill '" + fill + "'; try one of " + names};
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
    return Error{ErrorKind::Usage, "a script holds one entry point, and the module has " +
                                       std::to_string(jobs->size()) + "; name one with -e"};
  const plan::Job &job = jobs->front();
  if (!job.refusal.reason.empty())
    return Error{ErrorKind::Unsupported, job.refusal.reason};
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
  Result<ScriptModules> script = ScriptModules::load(
      *text, "the script", {.scalarBlockLayout = input.rules.scalarBlockLayout});
  if (!script)
    return script.error();
  run::Runner &runner = session.runner();
  SPVRT_TRY(runner.connect(options));
  runner.beginJob();
  plan::Outcome outcome = runner.execute(script->script.plan, script->makeJob(false).original);
  if (outcome.kind == plan::Outcome::Kind::Unsupported)
    return Error{ErrorKind::Unsupported, outcome.message};
  *text += "\n# Seen on " + runner.device().name + ", " + runner.device().driver + ":\n";
  // A crash or a hang is worth a bug report too.
  return *text + (outcome.done() ? amber::writeExpectations(*plan, script->script.plan, outcome)
                                 : "# " + outcome.message + "\n");
}

} // namespace spvrt
