#include "Commands.h"
#include "Isolation.h"
#include "Options.h"
#include "RunOptions.h"
#include "check/subjects/Record.h"

namespace spvrt::tool {
namespace {

struct Arguments {
  std::string path, output;
  RoundTripOptions options;
};

int recordRun(Arguments &arguments, Isolated &process) {
  Result<Input> input = process.load(arguments.path, arguments.options);
  if (!input)
    return fail(input.error());
  process.begin("the recording", false);
  run::Session session;
  Result<std::string> script = record(*input, arguments.options.run, session);
  if (!script)
    return fail({script.error().kind, arguments.path + ": error: " + script.error().message});
  return process.write(*script);
}

} // namespace

Command addRecordCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand(
      "record", "Save a generated run, with its inputs and outputs, as an AmberScript");
  parser->add_option("IN", arguments->path, "A shader")->required();
  parser->add_option("-o,--output", arguments->output, "The script to write; - is standard output")
      ->type_name("FILE")
      ->required();
  addInputOptions(*parser, arguments->options.input);
  addLaunchOptions(*parser, arguments->options.run);
  parser->footer(
      "Example:\n  spv-roundtrip record shader.comp --seed 7 --fill special -o bug.amber");
  return isolated(
      parser, &arguments->output,
      [arguments](Isolated &process) { return recordRun(*arguments, process); },
      &arguments->options.run.timeoutSeconds);
}

} // namespace spvrt::tool
