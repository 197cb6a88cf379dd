#include "Commands.h"
#include "CrashGuard.h"
#include "Options.h"
#include "RunOptions.h"
#include "check/subjects/Record.h"
#include "support/Files.h"

namespace spvrt::tool {
namespace {

struct Arguments {
  std::string path, output, fill = "plain";
  InputOptions input;
  run::Options run;
};

int recordRun(Arguments &arguments) {
  Result<Input> input = loadGuarded(arguments.path, arguments.input);
  if (!input)
    return fail(input.error());
  arguments.run.entryPoint = arguments.input.entryPoint;
  run::Session session;
  Result<std::string> script = record(*input, arguments.fill, arguments.run, session);
  if (!script)
    return fail({script.error().kind, arguments.path + ": error: " + script.error().message});
  Result<> written = writeFile(arguments.output, *script);
  return written ? ExitSuccess : fail(written.error());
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
  parser
      ->add_option("--fill", arguments->fill,
                   "The inputs, as a verdict names them (default: plain)")
      ->type_name("NAME");
  addInputOptions(*parser, arguments->input);
  addRunOptions(*parser, arguments->run);
  parser->remove_option(parser->get_option("--tolerance-ulps"));
  parser->footer(
      "Example:\n  spv-roundtrip record shader.comp --seed 7 --fill special -o bug.amber");
  return {parser, [arguments] { return recordRun(*arguments); }};
}

} // namespace spvrt::tool
