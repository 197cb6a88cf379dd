#include "Commands.h"
#include "Isolation.h"
#include "Options.h"
#include "check/report/Terminal.h"
#include "spirv/explain/Explain.h"
#include "support/Files.h"
#include "support/Text.h"

#include <iostream>

namespace spvrt::tool {
namespace {

struct Arguments {
  std::string in, out;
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

int run(const Arguments &arguments, Isolated &process) {
  Result<Input> input = process.load(arguments.in, arguments.input);
  if (!input)
    return fail(input.error());
  process.begin("the analysis of control flow");
  Result<Explanation> explanation =
      explainControlFlow(input->words, {arguments.in, input->assembly()});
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
  CLI::App *parser = app.add_subcommand("cfg", "Check, explain and draw structured control flow");
  parser->add_option("IN", arguments->in, "A shader, valid or not")->required();
  parser->add_option("-o,--output", arguments->out, "Draw the graph: .svg, .png, .pdf or .dot")
      ->type_name("FILE");
  addInputOptions(*parser, arguments->input);
  parser->footer("Example:\n  spv-roundtrip cfg broken.spv -o broken.svg");
  return isolated(parser, &arguments->out,
                  [arguments](Isolated &process) { return run(*arguments, process); });
}

} // namespace spvrt::tool
