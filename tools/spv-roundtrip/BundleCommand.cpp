#include "Commands.h"
#include "CrashGuard.h"
#include "Options.h"
#include "RunOptions.h"
#include "check/checks/Walk.h"
#include "check/corpus/Discover.h"
#include "check/report/Terminal.h"
#include "run/amber/Script.h"
#include "run/bundle/Bundle.h"

#include <iostream>

namespace spvrt::tool {
namespace {

struct Arguments {
  std::vector<std::string> inputs;
  std::string output, against;
  RoundTripOptions trip;
};

Result<plan::Workload> prepare(const std::string &path, const Arguments &arguments) {
  if (!arguments.against.empty() && amber::isScript(path, ""))
    return Error{ErrorKind::Usage, path + ": error: --against takes shaders, not scripts"};
  Job job{.path = path, .against = arguments.against};
  run::Session unused;
  Walk walk(job, arguments.trip, unused, guardSteps(path));
  Result<plan::Workload> workload = walk.bundle();
  for (const CheckRow &row : checkTable())
    if (const Verdict *verdict = walk.verdictOf(row.name);
        workload && verdict && !verdict->passed() && verdict->kind != Kind::TurnedOff)
      std::cerr << path << ": note: " << row.name << " " << toString(verdict->status) << ": "
                << report::printable(verdict->reason) << "\n";
  return workload;
}

int bundle(Arguments &arguments) {
  auto entries = corpus::discover(arguments.inputs, arguments.output);
  if (!entries)
    return fail(entries.error());
  if (!arguments.against.empty() && entries->size() != 1)
    return fail({ErrorKind::Usage, "error: --against needs exactly one input"});
  Result<run::BundleWriter> writer =
      run::BundleWriter::create(arguments.output, arguments.trip.run);
  if (!writer)
    return fail(writer.error());

  int status = ExitSuccess;
  size_t count = 0;
  for (const corpus::Entry &entry : *entries) {
    Result<plan::Workload> shader = prepare(entry.path, arguments);
    if (!shader)
      status = std::max(status, fail(shader.error()));
    else if (Result<> added = writer->add(*shader); !added)
      return fail(added.error());
    else
      ++count;
  }
  if (count == 0)
    return status;
  if (Result<> finished = writer->finish(); !finished)
    return fail(finished.error());
  std::cout << count << " of " << entries->size() << " shaders bundled; replay them with: "
            << "spv-roundtrip-runner " << arguments.output << "\n";
  return status;
}

} // namespace

Command addBundleCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand(
      "bundle", "Save the runs of some shaders, for spv-roundtrip-runner on another machine");
  parser->add_option("INPUT", arguments->inputs, "Shaders, or folders to search")->required();
  parser->add_option("-o,--output", arguments->output, "The folder to write")
      ->type_name("DIR")
      ->required();
  parser->add_flag("--no-glsl", arguments->trip.noGlsl, "Do not go back to GLSL");
  parser->add_option("--against", arguments->against, "Compare with this, not with the round trip")
      ->type_name("SHADER");
  addInputOptions(*parser, arguments->trip.input);
  addRunOptions(*parser, arguments->trip.run);
  // These are chosen where the bundle is replayed.
  for (const char *name : {"--device", "--validation-layer"})
    parser->remove_option(parser->get_option(name));
  parser->footer("Example:\n  spv-roundtrip bundle shaders -o trip && spv-roundtrip-runner trip");
  return {parser, [arguments] { return bundle(*arguments); }};
}

} // namespace spvrt::tool
