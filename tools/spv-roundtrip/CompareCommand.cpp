#include "Commands.h"
#include "CorpusRun.h"
#include "Options.h"
#include "RunOptions.h"
#include "Workers.h"
#include "check/report/Describe.h"
#include "check/report/Formats.h"
#include "check/report/Terminal.h"
#include "support/Files.h"
#include "support/Format.h"

#include <iostream>

namespace spvrt::tool {
namespace {

Result<report::Shader> check(CorpusArguments &arguments, const corpus::Entry &pair) {
  Outputs outputs;
  SPVRT_TRY(outputs.addReport(arguments.report.json, "--json", ".json", "{"));
  corpus::Entries entries(pair);
  SPVRT_TRY(spareInputs(outputs, entries));
  arguments.corpus.lines = arguments.report.needsAllLines() ? Lines::Always : Lines::IfInDoubt;
  auto onStep = [](const Step &step) {
    showProgress(formatted("{}: {}{}", step.check, step.activity,
                           step.launches == 0 ? "" : formatted(", launch {}", step.launches)));
  };
  auto shaders = corpus::checkAll(entries, arguments.corpus,
                                  {.onShader = [](report::Shader &) {}, .onStep = onStep});
  showProgress("");
  if (!shaders)
    return Error{shaders.error().kind, pair.path + ": error: " + shaders.error().message};
  SPVRT_TRY(outputs.spareAll(shaders->front().dependencies));
  return std::move(shaders->front());
}

int comparePair(CorpusArguments &arguments, const CLI::App &command) {
  Result<corpus::Entries> pairs = arguments.findSubjects(command);
  if (!pairs)
    return fail(pairs.error());
  corpus::Entry job = (*pairs)[0];
  Result<report::Shader> shader = check(arguments, job);
  if (!shader)
    return fail(shader.error());
  // Only a comparison that could be made is reported.
  const report::Check &input = shader->checks.front();
  if (input.status != Status::Pass && input.kind != Kind::InvalidForVulkan) {
    bool hasPlace = report::isDiagnostic(input.kind);
    int status = fail({shader->usageError ? ErrorKind::Usage : ErrorKind::InvalidInput,
                       (hasPlace ? "" : job.path + ": error: ") + input.reason});
    return input.status == Status::Inconclusive ? ExitUndecided : status;
  }
  for (const report::Check &each : shader->checks)
    if (each.kind == Kind::UsageError)
      return fail({ErrorKind::Usage, job.path + ": error: " + each.reason});
  if (input.status == Status::Pass)
    shader->checks.erase(shader->checks.begin());

  std::ostream &terminal = arguments.report.json == "-" ? std::cerr : std::cout;
  terminal << report::toEvidenceText(
      {.path = job.path + " and " + job.against.path, .checks = shader->checks});
  if (const report::Check *run = shader->find("run"); run && !report::deviceOf(*run).empty())
    terminal << "device: " << report::printable(report::deviceOf(*run)) << "\n";
  if (!arguments.report.json.empty())
    if (Result<> written =
            writeFile(arguments.report.json,
                      report::toIndentedJson({.shaders = {*shader}, .command = "compare"}));
        !written)
      return fail(written.error());
  if (shader->status() == Status::Fail)
    return ExitFailed;
  return shader->findUnsettled() ? ExitUndecided : ExitSuccess;
}

} // namespace

Command addCompareCommand(CLI::App &app) {
  auto arguments = std::make_shared<CorpusArguments>();
  RoundTripOptions &trip = arguments->corpus.pool.checks;
  CLI::App *parser = app.add_subcommand("compare", "Do two shaders give the same bits on Vulkan?");
  parser
      ->add_option("A", arguments->inputs.emplace_back(),
                   "A shader, for which inputs are generated; or a folder or a manifest")
      ->required();
  parser->add_option("B", arguments->against, "Another version of it")->required();
  parser->add_option("--keep", arguments->corpus.keep, "Save before, after and difference pictures")
      ->type_name("DIR");
  parser->add_flag("--no-run", trip.noRun, "Make only the checks that need no device")
      ->group("Checks");
  addInputOptions(*parser, trip.input);
  addSideOptions(*parser, arguments->sides);
  addRunOptions(*parser, trip.run);
  addRunOptions(*parser, trip.run, {run::Scope::SecondDevice});
  addWorkerOptions(*parser, arguments->corpus.pool);
  addRequireOption(*parser, trip.required);
  addCorpusOptions(*parser, *arguments);
  parser->footer("Exit status: 0 proved or the same bits, 1 a difference or an invalid shader,"
                 "\n2 wrong usage, 3 inconclusive or skipped.\n\n"
                 "Examples:\n  spv-roundtrip compare shader.spv optimized.spv --keep pictures\n"
                 "  spv-roundtrip compare build optimized --junit report.xml");
  return {parser, [arguments, parser] {
            return arguments->isPlainPair() ? comparePair(*arguments, *parser)
                                            : runCorpus(*arguments, *parser);
          }};
}

} // namespace spvrt::tool
