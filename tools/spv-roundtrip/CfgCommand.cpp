#include "Commands.h"
#include "Isolation.h"
#include "Options.h"
#include "check/input/MlirPlace.h"
#include "check/report/Terminal.h"
#include "spirv/explain/Explain.h"
#include "spirv/repair/Repair.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

#include <iostream>

namespace spvrt::tool {
namespace {

struct Arguments {
  std::string in, out, repaired;
  InputOptions input{.validate = false};
};

Result<> draw(const std::string &dot, const std::string &path, double seconds) {
  std::string suffix = toLower(std::filesystem::path(path).extension().string());
  if (path == "-" || suffix == ".dot" || suffix == ".gv")
    return writeFile(path, dot);
  if (suffix != ".svg" && suffix != ".png" && suffix != ".pdf")
    return Error{ErrorKind::Usage, path + ": error: the name must end in .svg, .png, .pdf or .dot"};
  Result<std::string> picture = renderGraph(dot, suffix.substr(1), seconds);
  if (!picture)
    return Error{picture.error().kind, path + ": error: " + picture.error().message};
  return writeFile(path, *picture);
}

/// Assembly gets the oldest version of SPIR-V in which it is valid, which shows only after the
/// repair. An error is that of the version that it came with.
Result<> validateRepaired(const Arguments &arguments, const Input &input, Words &words) {
  InputOptions options = arguments.input;
  options.validate = true;
  options.kind = InputKind::Binary;
  Result<Input> valid = parseInput(asBytes(words), arguments.repaired, options);
  if (valid)
    return {};
  if (input.kind != InputKind::Assembly || options.env)
    return valid.error();
  for (const TargetEnv &env : vulkanEnvsFor(words[1])) {
    if (env.spirv <= words[1])
      continue;
    words[1] = env.spirv;
    if (parseInput(asBytes(words), arguments.repaired, options)) {
      warn(formatted("{}: note: the result is valid only for {} or later", arguments.in, env.name));
      return {};
    }
  }
  return valid.error();
}

/// Returns the exit status. Only a valid module is written.
int repair(const Arguments &arguments, Isolated &process, const Input &input) {
  process.begin("the repair of control flow");
  Result<Repaired> repaired = repairControlFlow(input.words, originOf(input, arguments.in));
  if (!repaired)
    return fail(repaired.error());
  std::ostream &terminal = arguments.repaired == "-" ? std::cerr : std::cout;
  for (const std::vector<std::string> *lines : {&repaired->changes, &repaired->warnings})
    for (const std::string &line : *lines)
      terminal << report::printable(line) << "\n";

  process.begin("spirv-val");
  if (Result<> valid = validateRepaired(arguments, input, repaired->words); !valid) {
    std::cerr << report::printable(formatted("{}: error: nothing was written, as the module is "
                                             "still not valid after the repair\n{}",
                                             arguments.in, valid.error().message))
              << "\n";
    return ExitFailed;
  }
  process.begin("writing the output", false);
  if (Result<> written = writeFile(arguments.repaired, asBytes(repaired->words)); !written)
    return fail(written.error());
  terminal << (repaired->changes.empty() ? "nothing to repair"
                                         : counted(repaired->changes.size(), "repair"))
           << (repaired->warnings.empty() ? ""
                                          : ", " + counted(repaired->warnings.size(), "warning"))
           << "\n";
  return ExitSuccess;
}

int run(const Arguments &arguments, Isolated &process) {
  Result<Input> input = process.load(arguments.in, arguments.input);
  if (!input)
    return fail(input.error());
  if (!arguments.repaired.empty()) {
    Outputs outputs;
    Result<> spared = outputs.add(arguments.repaired, "--repair");
    if (spared)
      spared = outputs.spare(arguments.in);
    if (spared)
      spared = process.spareRead(outputs);
    return spared ? repair(arguments, process, *input) : fail(spared.error());
  }
  process.begin("the analysis of control flow");
  Result<Explanation> explanation =
      explainControlFlow(input->words, originOf(*input, arguments.in));
  if (!explanation)
    return fail(explanation.error());

  process.begin("writing the output", false);
  std::ostream &terminal = arguments.out == "-" ? std::cerr : std::cout;
  size_t count = explanation->violations.size();
  for (const std::string &violation : explanation->violations)
    terminal << report::printable(violation) << "\n";
  if (count == 0)
    terminal << report::printable(explanation->tree);
  else
    terminal << count << (count == 1 ? " violation\n" : " violations\n");
  if (!arguments.out.empty())
    if (Result<> drawn = draw(explanation->dot, arguments.out, process.limits.timeoutSeconds);
        !drawn)
      return fail(drawn.error());
  return count == 0 ? ExitSuccess : ExitFailed;
}

} // namespace

Command addCfgCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser =
      app.add_subcommand("cfg", "Check, explain, draw and repair structured control flow");
  parser->add_option("IN", arguments->in, "A shader, valid or not")->required();
  CLI::Option *picture =
      parser->add_option("-o,--output", arguments->out, "Draw the graph: .svg, .png, .pdf or .dot")
          ->type_name("FILE");
  parser
      ->add_option("--repair", arguments->repaired,
                   "Write a valid, structured binary that computes the same")
      ->type_name("FILE")
      ->excludes(picture);
  addInputOptions(*parser, arguments->input);
  parser->footer("Examples:\n  spv-roundtrip cfg broken.spv -o broken.svg\n  spv-roundtrip cfg "
                 "broken.spv --repair repaired.spv");
  return isolated(parser, &arguments->out,
                  [arguments](Isolated &process) { return run(*arguments, process); });
}

} // namespace spvrt::tool
