#include "Commands.h"
#include "Isolation.h"
#include "Options.h"
#include "check/lines/Sources.h"
#include "spvrt/Translate.h"

namespace spvrt::tool {
namespace {

struct Arguments {
  std::string in;
  std::string out = "-";
  InputOptions input;
  bool bytecode = false;
  bool lines = false;
  bool upstream = false;
};

int runImport(const Arguments &arguments, Isolated &process) {
  Result<Input> input = process.load(arguments.in, arguments.input);
  if (!input)
    return fail(input.error());
  process.begin("glslang");
  Result<Words> words = arguments.lines
                            ? lines::withLineInstructions(*input, arguments.in, arguments.input)
                            : input->words;
  if (!words)
    return fail(words.error());
  process.begin("the import to MLIR");
  Result<std::string> mlir =
      importModule(*words, {.bytecode = arguments.bytecode, .upstream = arguments.upstream});
  if (!mlir)
    return fail({mlir.error().kind, arguments.in + ": error: " + mlir.error().message});
  return process.write(*mlir);
}

int runExport(Arguments &arguments, Isolated &process) {
  arguments.input.kind = InputKind::Mlir;
  Result<Input> input = process.load(arguments.in, arguments.input);
  return input ? process.write(asBytes(input->words)) : fail(input.error());
}

void addFiles(CLI::App &parser, Arguments &arguments, const std::string &what) {
  parser.add_option("IN", arguments.in, what + ", or - for standard input")->required();
  parser.add_option("-o,--output", arguments.out, "Where to write (default: standard output)")
      ->type_name("FILE");
  parser.add_flag_callback(
      "--no-validate", [&arguments] { arguments.input.validate = false; },
      "Take a module that spirv-val rejects");
}

} // namespace

Command addImportCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand("import", "Translate a shader to MLIR");
  addFiles(*parser, *arguments, "A shader");
  parser->add_flag("--bytecode", arguments->bytecode, "Write MLIR bytecode instead of text");
  CLI::Option *lines = parser->add_flag("-g,--lines", arguments->lines,
                                        "Give each op the line of GLSL that it comes from");
  parser
      ->add_flag("--upstream", arguments->upstream,
                 "Use only what stock mlir-translate --serialize-spirv takes")
      ->excludes(lines);
  addInputOptions(*parser, arguments->input);
  parser->footer("Example:\n  spv-roundtrip import water.frag -o water.mlir");
  return isolated(parser, &arguments->out,
                  [arguments](Isolated &process) { return runImport(*arguments, process); });
}

Command addExportCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand("export", "Translate MLIR to a SPIR-V binary");
  addFiles(*parser, *arguments, "MLIR text or bytecode");
  addValidationOptions(*parser, arguments->input);
  parser->footer("Example:\n  spv-roundtrip export water.mlir -o water.spv");
  return isolated(parser, &arguments->out,
                  [arguments](Isolated &process) { return runExport(*arguments, process); });
}

} // namespace spvrt::tool
