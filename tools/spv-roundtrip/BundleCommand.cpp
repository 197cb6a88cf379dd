#include "Commands.h"
#include "Options.h"
#include "RunOptions.h"
#include "Workers.h"
#include "check/report/Describe.h"
#include "check/report/Terminal.h"
#include "run/amber/Script.h"
#include "run/bundle/Bundle.h"
#include "support/Format.h"

#include <iostream>

namespace spvrt::tool {
namespace {

struct Arguments {
  std::vector<std::string> inputs;
  std::string output, against;
  corpus::CorpusOptions corpus{.purpose = Job::Purpose::Bundle};
};

/// Prints the checks that did not pass, and returns the exit status for the shader.
int explain(const report::Shader &shader) {
  bool isLeftOut = shader.stages.empty();
  for (const report::Check &check : shader.checks) {
    if (check.status == Status::Pass || check.kind == Kind::TurnedOff)
      continue;
    if (isLeftOut && check.status != Status::Skipped) {
      bool hasPlace = check.name == "input" && report::isDiagnostic(check.kind);
      return fail({shader.usageError ? ErrorKind::Usage : ErrorKind::InvalidInput,
                   (hasPlace ? "" : shader.path + ": error: ") + check.reason});
    }
    if (!isLeftOut)
      std::cerr << report::printable(formatted("{}: note: {} {}: {}\n", shader.path, check.name,
                                               toString(check.status), check.reason));
  }
  return isLeftOut || shader.checks.front().failed(false) ? ExitFailed : ExitSuccess;
}

Result<corpus::Entries> findShaders(Arguments &arguments, const CLI::App &command) {
  auto entries = findSubjects(arguments.inputs, arguments.against, {arguments.output},
                              arguments.corpus.pool.checks, command);
  if (!entries)
    return entries;
  if (const std::string &first = arguments.inputs.front();
      !arguments.against.empty() && amber::isScript(first, ""))
    return Error{ErrorKind::Usage, first + ": error: --against takes shaders, not scripts"};
  Outputs outputs;
  SPVRT_TRY(outputs.add(std::filesystem::path(arguments.output) / "shaders", "-o"));
  SPVRT_TRY(spareInputs(outputs, *entries));
  return entries;
}

int bundle(Arguments &arguments, const CLI::App &command) {
  Result<corpus::Entries> entries = findShaders(arguments, command);
  if (!entries)
    return fail(entries.error());
  Result<run::BundleWriter> writer =
      run::BundleWriter::create(arguments.output, arguments.corpus.pool.checks.run);
  if (!writer)
    return fail(writer.error());

  int status = ExitSuccess;
  size_t count = 0;
  Result<> added;
  auto add = [&](report::Shader &shader) {
    status = std::max(status, explain(shader));
    if (added && !shader.stages.empty()) {
      added = writer->add(shader.path, std::exchange(shader.stages, {}).front().content);
      ++count;
    }
  };
  auto shaders = corpus::checkAll(*entries, arguments.corpus,
                                  {.onShader = add, .shouldStop = [&] { return !added; }});
  if (!shaders || !added)
    return fail(shaders ? added.error() : shaders.error());
  if (Result<> fitted =
          corpus::checkOverrides(*entries, *shaders, arguments.corpus.pool.checks.run.inputs);
      !fitted)
    return fail(fitted.error());
  if (count == 0)
    return status;
  if (Result<> finished = writer->finish(); !finished)
    return fail(finished.error());
  std::cout << count << " of " << entries->size() << " shaders bundled; replay them with: "
            << "spv-roundtrip-runner " << report::printable(arguments.output) << "\n";
  return status;
}

} // namespace

Command addBundleCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  RoundTripOptions &trip = arguments->corpus.pool.checks;
  CLI::App *parser = app.add_subcommand(
      "bundle", "Save the runs of some shaders, for spv-roundtrip-runner on another machine");
  parser->add_option("INPUT", arguments->inputs, "Shaders, folders to search, or manifests")
      ->required();
  parser->add_option("-o,--output", arguments->output, "The folder to write")
      ->type_name("DIR")
      ->required();
  parser->add_flag("--no-glsl", trip.noGlsl, "Do not go back to GLSL");
  parser->add_option("--against", arguments->against, "Compare with this, not with the round trip")
      ->type_name("SHADER|DIR");
  addInputOptions(*parser, trip.input);
  // The device is chosen where the bundle is replayed.
  addRunOptions(*parser, trip.run,
                {run::Scope::Inputs, run::Scope::Launch, run::Scope::Comparison});
  addWorkerOptions(*parser, arguments->corpus.pool);
  addJobsOption(*parser, arguments->corpus.pool);
  parser->footer("Example:\n  spv-roundtrip bundle shaders -o trip && spv-roundtrip-runner trip");
  return {parser, [arguments, parser] { return bundle(*arguments, *parser); }};
}

} // namespace spvrt::tool
