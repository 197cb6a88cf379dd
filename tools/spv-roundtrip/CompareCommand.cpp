#include "Commands.h"
#include "CrashGuard.h"
#include "Options.h"
#include "RunOptions.h"
#include "check/report/Formats.h"
#include "check/report/Terminal.h"
#include "run/judge/Runner.h"
#include "support/Files.h"

#include <iostream>

namespace spvrt::tool {
namespace {

struct Arguments {
  Job job;
  RoundTripOptions trip;
  std::string json;
};

int compare(const Arguments &arguments) {
  const Job &job = arguments.job;
  run::Session session;
  Result<report::Shader> shader = roundTrip(job, arguments.trip, session, guardSteps(job.path));
  if (!shader)
    return fail({shader.error().kind, job.path + ": error: " + shader.error().message});
  // Only a comparison that could be made is reported.
  if (const report::Check &input = shader->checks.front(); input.status != Status::Pass)
    return fail({shader->usageError ? ErrorKind::Usage : ErrorKind::InvalidInput, input.reason});
  if (shader->usageError)
    return fail({ErrorKind::Usage, job.path + ": error: " + shader->find("run")->reason});
  shader->checks.erase(shader->checks.begin());

  plan::DeviceInfo device = session.runner().device();
  std::ostream &terminal = arguments.json == "-" ? std::cerr : std::cout;
  terminal << report::toEvidenceText(
                  {.path = job.path + " and " + job.against, .checks = shader->checks})
           << "device: " << device.name << ", " << device.driver << "\n";
  if (plan::DeviceInfo other = session.secondRunner().device(); other.chosen)
    terminal << "against device: " << other.name << ", " << other.driver << "\n";
  if (!arguments.json.empty())
    if (Result<> written =
            writeFile(arguments.json, report::toIndentedJson({.shaders = {*shader}}));
        !written)
      return fail(written.error());
  if (shader->status() == Status::Fail)
    return ExitFailed;
  auto passed = [](const report::Check &check) { return check.status == Status::Pass; };
  return std::ranges::all_of(shader->checks, passed) ? ExitSuccess : ExitUndecided;
}

} // namespace

Command addCompareCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand("compare", "Do two shaders give the same bits on Vulkan?");
  parser->add_option("A", arguments->job.path, "A shader, for which inputs are generated")
      ->required();
  parser->add_option("B", arguments->job.against, "Another version of it")->required();
  parser->add_option("--json", arguments->json, "Write the verdict as JSON")->type_name("FILE");
  parser->add_option("--keep", arguments->job.keep, "Save before, after and difference pictures")
      ->type_name("DIR");
  addInputOptions(*parser, arguments->trip.input);
  addRunOptions(*parser, arguments->trip.run);
  parser
      ->add_option("--against-device", arguments->trip.run.againstDevice,
                   "Run B on this device, and A on that of --device")
      ->type_name("NAME|INDEX")
      ->group("Run");
  addRequireOption(*parser, arguments->trip.required);
  parser->footer("Exit status: 0 the same bits, 1 a difference or an invalid shader, 2 wrong usage,"
                 "\n3 inconclusive or skipped.\n\n"
                 "Example:\n  spv-roundtrip compare shader.spv optimized.spv --keep pictures");
  return {parser, [arguments] { return compare(*arguments); }};
}

} // namespace spvrt::tool
