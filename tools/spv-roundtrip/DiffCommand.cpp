#include "Commands.h"
#include "Isolation.h"
#include "Options.h"
#include "check/report/Terminal.h"
#include "spvrt/Spirv.h"

#include <iostream>

namespace spvrt::tool {
namespace {

struct Arguments {
  std::string left, right;
  InputOptions input{.validate = false};
  size_t limit = 10;
};

int run(const Arguments &arguments, Isolated &process) {
  Result<Input> left = process.load(arguments.left, arguments.input);
  if (!left)
    return fail(left.error());
  Result<Input> right = process.load(arguments.right, arguments.input);
  if (!right)
    return fail(right.error());
  process.begin("the structural comparison");
  Result<std::vector<Difference>> differences = diff(left->words, right->words, arguments.limit);
  if (!differences)
    return fail({differences.error().kind, arguments.left + ", " + arguments.right +
                                               ": error: " + differences.error().message});
  process.begin("writing the output", false);
  if (differences->empty()) {
    std::cout << "the same program\n";
    return ExitSuccess;
  }
  std::cout << report::printable("--- " + arguments.left + "\n+++ " + arguments.right + "\n" +
                                 toString(*differences));
  return ExitFailed;
}

} // namespace

Command addDiffCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand("diff", "Are two shaders the same program? Runs nothing");
  parser->add_option("A", arguments->left, "A shader")->required();
  parser->add_option("B", arguments->right, "Another")->required();
  parser->add_option("--limit", arguments->limit, "How many differences to show (default: 10)")
      ->type_name("N");
  addInputOptions(*parser, arguments->input);
  parser->footer("Example:\n  spv-roundtrip diff before.spv after.spv");
  return isolated(parser, nullptr,
                  [arguments](Isolated &process) { return run(*arguments, process); });
}

} // namespace spvrt::tool
